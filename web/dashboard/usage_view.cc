#include "web/dashboard/usage_view.h"

#include <algorithm>
#include <cstddef>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/time/civil_time.h"
#include "absl/time/time.h"
#include "web/dashboard/search.h"

namespace berth {
namespace {

// The page has a colour for each.
constexpr size_t kMostSeries = 7;

using Series = v1::UsageView::Series;
// The position of each date.
using Days = absl::flat_hash_map<std::string_view, int>;

struct QueueRows {
  std::string_view name;
  double held_card_hours = 0;
  std::vector<const v1::UsageRow*> rows;
};

// Those that held the most are first.
std::vector<QueueRows> FindQueues(const v1::UsageResponse& usage, const Days& days,
                                  const QueueTree& tree, const Search& search) {
  absl::flat_hash_map<std::string_view, QueueRows> by_name;
  for (const v1::UsageRow& row : usage.rows()) {
    if (!days.contains(row.day())) continue;
    QueueRows& queue = by_name[row.queue()];
    queue.name = row.queue();
    queue.held_card_hours += row.held_card_hours();
    queue.rows.push_back(&row);
  }
  std::vector<QueueRows> found;
  for (auto& [name, queue] : by_name) {
    std::vector<std::string_view> names;
    tree.AddWithAncestors(name, names);
    if (search.Finds(names)) found.push_back(std::move(queue));
  }
  std::ranges::sort(found, {}, [](const QueueRows& queue) {
    return std::tuple(-queue.held_card_hours, queue.name);
  });
  return found;
}

void AddRows(const QueueRows& queue, const Days& days, Series& series) {
  for (const v1::UsageRow* row : queue.rows) {
    const auto add = [&, day = days.at(row->day())](auto* values, auto amount) {
      values->Resize(static_cast<int>(days.size()), 0);
      (*values)[day] += amount;
    };
    add(series.mutable_held_card_hours(), row->held_card_hours());
    add(series.mutable_deserved_card_hours(), row->deserved_card_hours());
    add(series.mutable_borrowed_card_hours(), row->borrowed_card_hours());
    add(series.mutable_lost_card_hours(), row->lost_card_hours());
    add(series.mutable_wait_seconds(), row->wait_seconds());
    add(series.mutable_started_pods(), row->started_pods());
  }
}

}  // namespace

v1::UsageView MakeUsageView(const v1::UsageResponse& usage, const QueueTree& queues,
                            std::string_view search, int days) {
  v1::UsageView view;
  const absl::CivilDay today =
      absl::ToCivilDay(absl::FromUnixSeconds(usage.end_time().seconds()), absl::UTCTimeZone());
  Days positions;
  for (int ago = std::clamp(days, 1, kMostUsageDays) - 1; ago >= 0; --ago) {
    view.add_days(absl::FormatCivilTime(today - ago));
    positions.emplace(*view.days().rbegin(), view.days_size() - 1);
  }
  const std::vector<QueueRows> found = FindQueues(usage, positions, queues, Search(search));
  const size_t named = found.size() <= kMostSeries ? found.size() : kMostSeries - 1;
  for (size_t i = 0; i < found.size(); ++i) {
    Series& series = i <= named ? *view.add_series() : *view.mutable_series()->rbegin();
    if (i < named) {
      series.set_queue(found[i].name);
    } else {
      series.set_summed_queues(series.summed_queues() + 1);
    }
    AddRows(found[i], positions, series);
  }
  return view;
}

}  // namespace berth
