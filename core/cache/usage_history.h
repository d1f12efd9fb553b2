#ifndef BERTH_CORE_CACHE_USAGE_HISTORY_H_
#define BERTH_CORE_CACHE_USAGE_HISTORY_H_

#include <cstdint>
#include <limits>
#include <string_view>

#include "absl/container/btree_map.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "berth/v1/scheduler.pb.h"
#include "berth/v1/usage.pb.h"
#include "core/cache/cluster_state.h"
#include "core/cache/pod_table.h"
#include "core/cache/usage_day.h"
#include "core/cache/usage_meter.h"
#include "core/cache/usage_table.h"
#include "core/model/copy_on_write.h"

namespace berth {

// Who has used which cards, by UTC day. `state` is always the one that holds the history.
//
// It knows the time only from `Advance`, and everything else happens at that time. It counts while
// the state is ready, and never counts a time of a day that is before that day's end so far. So a
// clock that is set back loses time, and counts none twice.
class UsageHistory {
 public:
  // Besides today.
  static constexpr int64_t kDaysKept = 90;

  // Call it before a change. It reads the meter now and then.
  void Advance(absl::Time now, const ClusterState& state);
  // Reads the meter, so that the days and the recent use are up to date.
  void Settle(const ClusterState& state);
  void SetWatched(bool is_watched, const ClusterState& state);

  // As for `UsageMeter`.
  void Observe(const CachedPod* before, const CachedPod* after, const ClusterState& state) {
    meter_.Observe(before, after, now(), state);
  }
  void RecountNode(NodeId node, const ClusterState& state) { meter_.RecountNode(node, state); }
  absl::Status CheckInvariants(const ClusterState& state) const {
    return meter_.CheckInvariants(state);
  }
  void NoteEviction(const v1::Eviction& eviction, absl::Time now);

  // As state.proto says of `usage_records`.
  absl::Status Load(const v1::UsageRecord& record, const ClusterState& state);
  v1::UsageRecord RecordOf(const UsageDay& day) const;

  absl::Time now() const { return absl::FromUnixMillis(clock_); }
  // Days are numbered from 1970.
  int64_t today() const { return clock_ / kMillisPerDay; }
  // There may be some after today, from a clock that was ahead.
  const absl::btree_map<int64_t, CopyOnWrite<UsageDay>>& days() const { return days_; }
  // All that was counted under a watcher, and no record.
  UsageTable Totals() const;

  double RecentCards(std::string_view queue) const;
  void CopyRecentUse(const SharedUsage& other) { recent_ = other->recent_; }

 private:
  void JumpTo(int64_t time, const ClusterState& state);
  void RunTo(int64_t time);
  int64_t NextBoundary() const;
  bool IsKept(int64_t day) const;
  UsageDay& EditDayOf(int64_t time);

  // Before the first call, any time is a jump back.
  int64_t clock_ = std::numeric_limits<int64_t>::max();
  bool is_watched_ = false;
  UsageMeter meter_;
  absl::btree_map<int64_t, CopyOnWrite<UsageDay>> days_;
  CopyOnWrite<UsageTable> totals_;
  CopyOnWrite<RecentUse> recent_;
  // The end of the record that `recent_` began from.
  int64_t recent_loaded_at_ = 0;
};

// Brings the history up to `now`, to be read.
const UsageHistory& SettleUsage(absl::Time now, ClusterState& state);

}  // namespace berth

#endif  // BERTH_CORE_CACHE_USAGE_HISTORY_H_
