#ifndef BERTH_CORE_MODEL_DISRUPTION_H_
#define BERTH_CORE_MODEL_DISRUPTION_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/time/time.h"

namespace berth {

// A pod takes a while to get going and to write a checkpoint, so a save is trusted only this late.
inline constexpr absl::Duration kSaveMargin = absl::Seconds(75);
// How long after that it counts as having just saved.
inline constexpr absl::Duration kMoveWindow = absl::Minutes(2);

// What a pod would lose if it were stopped, and when it allows Berth to move it.
struct Disruption {
  // Infinite until the kubelet has taken the pod.
  absl::Time started = absl::InfiniteFuture();
  // Thousandths of a card that it has had since then.
  int64_t card_millis = 0;
  std::optional<absl::Duration> checkpoint_interval;
  // It is not evicted for so long after its start.
  absl::Duration cooldown;
  bool is_stateless = false;
  // Its own annotation or an autoscaler's says that it is not to be moved.
  bool is_pinned = false;
  // Its replacement has the same. Set only if it `AllowsMoves`.
  std::string controller_uid;

  bool has_started() const { return started != absl::InfiniteFuture(); }
  bool AllowsMoves() const { return !is_pinned && (is_stateless || checkpoint_interval); }

  // Zero before its start.
  absl::Duration RunTime(absl::Time now) const;
  // The time since it started or last saved. Zero if it has no state.
  absl::Duration Unsaved(absl::Time now) const;
  // Whether it allows moves, and has no state or has just saved.
  bool MayMoveAt(absl::Time now) const;
  // Whether it may move now, or will within about an hour.
  bool MayMoveSoonAfter(absl::Time now) const;
  // Whether it may move, and has also run for long enough to give way to another borrower.
  bool MayGiveWayAt(absl::Time now) const;
  // What its eviction costs, in thousandths of a card times seconds. It is one of the `members` of
  // its job.
  int64_t CostAt(absl::Time now, int64_t members) const;
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_DISRUPTION_H_
