#ifndef BERTH_SIM_JOB_SIMULATION_H_
#define BERTH_SIM_JOB_SIMULATION_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "berth/v1/config.pb.h"
#include "berth/v1/simulation.pb.h"
#include "manifest/trace.h"
#include "sim/job_replay.h"

namespace berth {

struct JobSimulationOptions {
  // Its entry for one of the queues gets the cards that the queue deserves, unless it has
  // `deserved`.
  v1::Config config;
  Checkpoints checkpoints;
  // How many points of the shared run to record.
  int samples = 0;
  // Optional. It gets the fraction that is done.
  std::function<void(double)> on_progress;
};

struct JobSimulationResult {
  v1::JobSimulation report;
  // On the shared cluster. They point to the jobs.
  std::vector<JobRun> runs;
};

// Replays the jobs of all queues on one cluster, and then those of each on its own nodes.
absl::StatusOr<JobSimulationResult> SimulateJobs(const std::vector<TraceQueue>& queues,
                                                 const std::vector<TraceJob>& jobs,
                                                 const JobSimulationOptions& options);

// A row of job, start, end and nodes for each.
std::string RunsCsv(const std::vector<JobRun>& runs);

}  // namespace berth

#endif  // BERTH_SIM_JOB_SIMULATION_H_
