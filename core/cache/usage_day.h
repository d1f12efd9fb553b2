#ifndef BERTH_CORE_CACHE_USAGE_DAY_H_
#define BERTH_CORE_CACHE_USAGE_DAY_H_

#include <cstdint>
#include <string>

#include "absl/container/btree_map.h"
#include "absl/status/statusor.h"
#include "berth/v1/usage.pb.h"
#include "core/cache/usage_table.h"

namespace berth {

// The history counts in milliseconds since 1970, so that its sums over time are exact.
inline constexpr int64_t kMillisPerHour = int64_t{3600} * 1000;
inline constexpr int64_t kMillisPerDay = 24 * kMillisPerHour;

// The mean number of cards held, by queue.
using RecentUse = absl::btree_map<std::string, double>;

// The history of one UTC day. usage.proto describes it.
struct UsageDay {
  // Fails, naming the field, if the record is damaged or of another format.
  static absl::StatusOr<UsageDay> Read(const v1::UsageRecord& record);
  // `recent_use` stands in for `recent`.
  v1::UsageRecord Write(const RecentUse& recent_use) const;

  // Takes in a stored version of the same day. Returns false if that adds nothing.
  bool Merge(UsageDay stored);

  int64_t number() const { return start / kMillisPerDay; }

  int64_t start = 0;
  int64_t end = 0;
  int64_t counted = 0;
  // Up to here it is the leader's account. A standby counts too, but sees no evictions.
  int64_t led_until = -1;
  UsageTable table;
  // As of the end, once the day is over.
  RecentUse recent;
};

}  // namespace berth

#endif  // BERTH_CORE_CACHE_USAGE_DAY_H_
