#include "core/cache/movable_pods.h"

#include <algorithm>

#include "core/cache/pod_table.h"
#include "core/model/disruption.h"

namespace berth {
namespace {

// With a second for the parts of seconds that the keys lack.
constexpr int64_t kWindowSeconds =
    absl::ToInt64Seconds(kSaveMargin) + absl::ToInt64Seconds(kMoveWindow) + 1;

int64_t PhaseOf(absl::Time time, int64_t interval) {
  return interval == 0 ? 0 : (absl::ToUnixSeconds(time) % interval + interval) % interval;
}

// Zero unless the pod's saves can be told from whole seconds.
int64_t IntervalOf(const Disruption& disruption) {
  if (disruption.is_stateless) return 0;
  const int64_t seconds = absl::ToInt64Seconds(*disruption.checkpoint_interval);
  return absl::Seconds(seconds) == *disruption.checkpoint_interval ? seconds : 0;
}

}  // namespace

void MovablePods::Count(const CachedPod& cached, int sign) {
  const Disruption& disruption = cached.assigned->pod->batch.disruption;
  const int64_t interval = IntervalOf(disruption);
  const Key key(interval, PhaseOf(disruption.started, interval), cached.arrival);
  if (sign > 0) {
    pods_[key] = &cached;
  } else if (pods_.at(key) == &cached) {
    pods_.erase(key);
  }
}

void MovablePods::ForEachNearSave(absl::Time now,
                                  absl::FunctionRef<void(const CachedPod&)> visit) const {
  for (auto next = pods_.begin(); next != pods_.end();) {
    const int64_t interval = std::get<0>(next->first);
    const auto from = [&](int64_t phase) { return pods_.lower_bound({interval, phase, 0}); };
    const auto visit_phases = [&](int64_t first, int64_t last) {
      std::for_each(from(first), from(last + 1), [&](const auto& entry) { visit(*entry.second); });
    };
    const int64_t phase = PhaseOf(now, interval);
    visit_phases(phase - kWindowSeconds, phase);
    // The window may have begun in the interval before.
    if (phase < kWindowSeconds && phase < interval)
      visit_phases(std::max(phase - kWindowSeconds + interval, phase + 1), interval);
    next = from(std::max<int64_t>(interval, 1));
  }
}

}  // namespace berth
