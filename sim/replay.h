#ifndef BERTH_SIM_REPLAY_H_
#define BERTH_SIM_REPLAY_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "berth/v1/config.pb.h"
#include "berth/v1/simulation.pb.h"
#include "manifest/trace.h"
#include "sim/placements.h"
#include "sim/sampler.h"

namespace berth {

struct ReplayResult {
  // The node policy that the engine applied.
  std::string policy;
  v1::SimulationRun figures;
  std::vector<TracePlacement> placements;
  Samples samples;
};

int64_t CapacityGpuMilli(const std::vector<TraceNode>& nodes);

// Submits each pod once to a new engine, which knows nothing of later pods. `on_progress` is called
// now and then with the fraction done. `nodes` must have a card, and `arrivals` distinct names.
absl::StatusOr<ReplayResult> Replay(const v1::Config& config, const std::vector<TraceNode>& nodes,
                                    const std::vector<TracePod>& arrivals, int samples,
                                    absl::FunctionRef<void(double)> on_progress);

}  // namespace berth

#endif  // BERTH_SIM_REPLAY_H_
