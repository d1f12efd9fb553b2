#ifndef BERTH_SIM_TIMELINE_H_
#define BERTH_SIM_TIMELINE_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "manifest/trace.h"

namespace berth {

struct Arrival {
  const TracePod* pod = nullptr;
  // Both in seconds.
  int64_t time = 0;
  int64_t duration = 0;
};

// Draws the pods of a run that keeps asking for `demand_gpu_milli` on average, in order of time.
//
// At time 0 come the pods that would be running had the arrivals gone on for ever, each with what
// is left of its duration. From an empty cluster the warm-up would have to outlast the longest pod.
// Then `count` random pods arrive as a Poisson process. The result points into `pods`.
absl::StatusOr<std::vector<Arrival>> DrawTimeline(const std::vector<TimedPod>& pods,
                                                  int64_t demand_gpu_milli, int count,
                                                  uint64_t seed);

}  // namespace berth

#endif  // BERTH_SIM_TIMELINE_H_
