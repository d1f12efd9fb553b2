#include "core/cache/usage_day.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "core/kube/faults.h"
#include "core/kube/timestamp.h"
#include "google/protobuf/util/time_util.h"

namespace berth {
namespace {

constexpr int kFormatVersion = 1;
constexpr size_t kMaxRecordBytes = size_t{1} << 20;
// 1,000 queues with the longest names.
constexpr size_t kRecentBytes = size_t{272} << 10;
constexpr size_t kBytesPerRecent = 16;
static_assert(UsageTable::kOwnRowBytes + UsageTable::kQueueRowBytes + kRecentBytes <
              kMaxRecordBytes - (size_t{64} << 10));

// False for NaN too.
bool IsAmount(double amount) { return amount >= 0 && amount < 1e18; }

bool HasAmounts(const v1::UsageRow& row) {
  return std::ranges::all_of(
      std::array{row.held_card_hours(), row.deserved_card_hours(), row.borrowed_card_hours(),
                 row.wait_seconds(), row.longest_wait_seconds(), row.lost_card_hours()},
      IsAmount);
}

bool IsTime(const google::protobuf::Timestamp& time) {
  return time.seconds() >= 0 && google::protobuf::util::TimeUtil::IsTimestampValid(time);
}

}  // namespace

absl::StatusOr<UsageDay> UsageDay::Read(const v1::UsageRecord& record) {
  if (record.format_version() != kFormatVersion) {
    return Malformed("format_version: is ", record.format_version(), ", and this berth reads ",
                     kFormatVersion);
  }
  if (record.ByteSizeLong() > kMaxRecordBytes) return Malformed("is over 1 MiB");
  if (!record.has_start_time() || !IsTime(record.start_time()))
    return Malformed("start_time: is missing or out of range");
  UsageDay day{.start = absl::ToUnixMillis(ToTime(record.start_time())),
               .end = absl::ToUnixMillis(ToTime(record.end_time()))};
  if (day.end < day.start || day.end > (day.number() + 1) * kMillisPerDay)
    return Malformed("end_time: is not between the start and the midnight after it");
  const double counted = std::round(record.counted_seconds() * 1000);
  if (!IsAmount(counted) || counted > static_cast<double>(day.end - day.start))
    return Malformed("counted_seconds: does not fit between the start and the end");
  day.counted = static_cast<int64_t>(counted);
  day.led_until = day.end;
  for (const v1::UsageRow& row : record.rows()) {
    if (!HasAmounts(row)) return Malformed("rows: has an amount that is negative or no number");
    day.table.Add({row.queue(), row.namespace_(), row.model()}, row);
  }
  for (const v1::RecentUse& use : record.recent()) {
    if (!IsAmount(use.cards()))
      return Malformed("recent: has an amount that is negative or no number");
    day.recent[use.queue()] = use.cards();
  }
  return day;
}

v1::UsageRecord UsageDay::Write(const RecentUse& recent_use) const {
  v1::UsageRecord record;
  record.set_format_version(kFormatVersion);
  SetTimestamp(absl::FromUnixMillis(start), *record.mutable_start_time());
  SetTimestamp(absl::FromUnixMillis(end), *record.mutable_end_time());
  record.set_counted_seconds(static_cast<double>(counted) / 1000);
  *record.mutable_rows() = table.ToField();

  // The queues that have used least are the ones to forget.
  std::vector<std::pair<std::string, double>> kept(recent_use.begin(), recent_use.end());
  std::ranges::stable_sort(kept, std::greater(), &std::pair<std::string, double>::second);
  size_t bytes = 0;
  std::erase_if(kept, [&](const auto& entry) {
    bytes += kBytesPerRecent + entry.first.size();
    return bytes > kRecentBytes;
  });
  std::ranges::sort(kept);
  for (const auto& [queue, cards] : kept) {
    v1::RecentUse& use = *record.add_recent();
    use.set_queue(queue);
    use.set_cards(cards);
  }
  return record;
}

bool UsageDay::Merge(UsageDay stored) {
  if (stored.start < start && stored.end <= start) {
    // This engine began where the record had ended.
    for (const auto& [key, amounts] : table.rows()) stored.table.Add(key, amounts);
    stored.end = end;
    stored.counted += counted;
    stored.led_until = std::max(stored.led_until, led_until);
  } else if (stored.end <= led_until && stored.counted <= counted) {
    return false;
  }
  *this = std::move(stored);
  return true;
}

}  // namespace berth
