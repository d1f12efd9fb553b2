#ifndef BERTH_SIM_TIMED_REPLAY_H_
#define BERTH_SIM_TIMED_REPLAY_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "berth/v1/config.pb.h"
#include "manifest/trace.h"
#include "sim/sampler.h"
#include "sim/timeline.h"
#include "sim/wait_figures.h"

namespace berth {

inline constexpr double kSecondsPerHour = 3600;

struct TimedReplayResult {
  // Percentages of the GPU capacity.
  double mean_allocation = 0;
  double final_allocation = 0;
  int64_t measured_seconds = 0;
  WaitsBySize waits;
  // Of the pods that arrived before the end of the warm-up, and were waiting then.
  WaitsBySize warm_up_waits;
  Samples samples;
};

// Plays `timeline`, which must not be empty, through a new engine until the end of the second of
// its last arrival, and measures from `warm_up_end` on. `on_progress` gets the fraction done.
absl::StatusOr<TimedReplayResult> ReplayOverTime(const v1::Config& config,
                                                 const std::vector<TraceNode>& nodes,
                                                 const std::vector<Arrival>& timeline,
                                                 int64_t warm_up_end, int samples,
                                                 absl::FunctionRef<void(double)> on_progress);

}  // namespace berth

#endif  // BERTH_SIM_TIMED_REPLAY_H_
