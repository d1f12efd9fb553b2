#ifndef BERTH_SIM_SIMULATION_H_
#define BERTH_SIM_SIMULATION_H_

#include <functional>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "berth/v1/config.pb.h"
#include "berth/v1/simulation.pb.h"
#include "manifest/trace.h"
#include "sim/placements.h"

namespace berth {

struct SimulationProgress {
  // Of all runs together.
  double fraction_done = 0;
  int finished_runs = 0;
  int total_runs = 0;
  // Set in the one report that follows the end of a run.
  const v1::SimulationRun* just_finished = nullptr;
};

struct SimulationOptions {
  v1::Config config;
  // GPU demand over capacity, above 0 and at most 100. Unset means one run, in file order.
  std::optional<double> load;
  // With a load, there is a run for each seed from 1 to this.
  int seeds = 1;
  // How many points of the runs to record: none, or at least 2. No other result depends on it.
  int samples = 0;
  // Runs at a time. The results do not depend on it.
  int threads = 1;
  // Optional. Called from any thread, but never from two at once.
  std::function<void(const SimulationProgress&)> on_progress;
};

struct SimulationResult {
  v1::Simulation report;
  // Of the first run, in order of arrival.
  std::vector<TracePlacement> placements;
};

// Replays a trace through the engine.
absl::StatusOr<SimulationResult> Simulate(const std::vector<TraceNode>& nodes,
                                          const std::vector<TracePod>& pods,
                                          const SimulationOptions& options);

struct DepartureOptions {
  // In each run. The first third are the warm-up.
  int arrivals = 0;
  // Longer durations are cut to this, or copies of a few pods would fill the cluster for good.
  double max_hours = 0;
};

// Runs random arrivals that wait, run and leave. `options.load` is the offered load, and required.
absl::StatusOr<v1::Departures> SimulateDepartures(const std::vector<TraceNode>& nodes,
                                                  std::vector<TimedPod> pods,
                                                  const SimulationOptions& options,
                                                  const DepartureOptions& departures);

}  // namespace berth

#endif  // BERTH_SIM_SIMULATION_H_
