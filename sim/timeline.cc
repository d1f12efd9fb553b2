#include "sim/timeline.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <random>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace berth {
namespace {

constexpr size_t kMaxPodsAtStart = 2'000'000;
// Far beyond any useful run, and far below an overflow.
constexpr double kMaxSeconds = 1e15;

// The standard fixes the generator's output, but not that of its distributions.
double DrawExponential(std::mt19937_64& random) {
  return -std::log1p(-0x1p-53 * static_cast<double>(random() >> 11));
}

}  // namespace

absl::StatusOr<std::vector<Arrival>> DrawTimeline(const std::vector<TimedPod>& pods,
                                                  int64_t demand_gpu_milli, int count,
                                                  uint64_t seed) {
  double gpu_milli_seconds = 0;
  int64_t seconds = 0;
  std::vector<int64_t> seconds_so_far;
  seconds_so_far.reserve(pods.size());
  for (const TimedPod& pod : pods) {
    gpu_milli_seconds += static_cast<double>(pod.total_gpu_milli()) * pod.seconds;
    seconds += pod.seconds;
    seconds_so_far.push_back(seconds);
  }
  if (gpu_milli_seconds == 0) {
    return absl::InvalidArgumentError(
        "no pod holds a GPU for a second or more, so no load can be reached");
  }
  // Little's law.
  const double mean_gap = gpu_milli_seconds / pods.size() / demand_gpu_milli;
  if (mean_gap * count > kMaxSeconds) {
    return absl::InvalidArgumentError("at this load hardly any pod arrives; raise it");
  }

  std::mt19937_64 random(seed);
  std::vector<Arrival> timeline;
  for (int64_t demand = 0; demand < demand_gpu_milli;) {
    if (timeline.size() == kMaxPodsAtStart) {
      return absl::InvalidArgumentError(absl::StrCat("this load needs more than the limit of ",
                                                     kMaxPodsAtStart, " pods at once; lower it"));
    }
    // Draws one second from all that the pods run, so a long pod is likelier to be running at time
    // 0.
    const auto second = static_cast<int64_t>(random() % seconds);
    const auto end = std::ranges::upper_bound(seconds_so_far, second);
    const TimedPod& pod = pods[end - seconds_so_far.begin()];
    timeline.push_back({.pod = &pod, .duration = *end - second});
    demand += pod.total_gpu_milli();
  }
  double time = 1;
  for (int i = 0; i < count; ++i) {
    time += mean_gap * DrawExponential(random);
    const TimedPod& pod = pods[random() % pods.size()];
    timeline.push_back({.pod = &pod, .time = static_cast<int64_t>(time), .duration = pod.seconds});
  }
  return timeline;
}

}  // namespace berth
