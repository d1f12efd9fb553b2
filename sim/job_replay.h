#ifndef BERTH_SIM_JOB_REPLAY_H_
#define BERTH_SIM_JOB_REPLAY_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "berth/v1/config.pb.h"
#include "manifest/trace.h"

namespace berth {

// How jobs save and resume, in seconds.
struct Checkpoints {
  // A job saves after each such time of work in a run. Zero means never.
  int64_t interval = 0;
  // Each run but a job's first begins with this time of no work.
  int64_t restart = 0;
};

// One time that a job ran.
struct JobRun {
  const TraceJob* job = nullptr;
  int64_t start = 0;
  int64_t end = 0;
  // One for each pod.
  std::vector<std::string> nodes;
  bool was_evicted = false;
  // It was moved to defragment, or gave way to another borrower.
  bool was_moved = false;
  // If it was evicted, the time that it had not saved, and that of the next restart.
  int64_t lost_seconds = 0;
};

// Plays the jobs on so many nodes, until all have finished or none can start. The runs are in the
// order of their starts. `on_progress` gets the number of jobs that have come.
absl::StatusOr<std::vector<JobRun>> ReplayJobs(const v1::Config& config, int nodes,
                                               const std::vector<TraceQueue>& queues,
                                               std::vector<const TraceJob*> jobs,
                                               Checkpoints checkpoints,
                                               absl::FunctionRef<void(size_t)> on_progress);

}  // namespace berth

#endif  // BERTH_SIM_JOB_REPLAY_H_
