#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/civil_time.h"
#include "berth/v1/usage.pb.h"
#include "core/cache/usage_day.h"
#include "core/cache/usage_history.h"
#include "core/cache/usage_table.h"
#include "core/inspect/questions.h"
#include "core/kube/faults.h"
#include "core/kube/timestamp.h"

namespace berth {
namespace {

constexpr absl::CivilDay kFirstDay(1970, 1, 1);
constexpr auto kColumns = std::to_array<std::string_view>({"day", "queue", "namespace", "model"});

using RowNames = std::array<std::string, kColumns.size()>;
using Chosen = std::array<bool, kColumns.size()>;

absl::StatusOr<int64_t> ReadDay(std::string_view field, std::string_view text, int64_t today) {
  std::string_view number = text;
  if (uint32_t ago = 0; absl::ConsumeSuffix(&number, "d") && absl::SimpleAtoi(number, &ago))
    return today - ago;
  if (absl::CivilDay date; text.size() == 10 && absl::ParseCivilTime(text, &date))
    return date - kFirstDay;
  return Malformed(field, ": ", Quoted(text),
                   " is no day; write a UTC date such as 2027-01-31, or such as 7d for 7 days ago");
}

absl::StatusOr<Chosen> ReadColumns(const v1::UsageRequest& request) {
  Chosen chosen = {false, request.by().empty()};
  for (const std::string& name : request.by()) {
    const auto* const column = std::ranges::find(kColumns, name);
    if (column == kColumns.end())
      return Malformed("by: ", Quoted(name), " is unknown; write day, queue, namespace or model");
    chosen[column - kColumns.begin()] = true;
  }
  return chosen;
}

void AddDay(const UsageDay& day, const Chosen& chosen, std::map<RowNames, v1::UsageRow>& rows) {
  const std::string date = absl::FormatCivilTime(kFirstDay + day.number());
  for (const auto& [key, amounts] : day.table.rows()) {
    AddAmounts(amounts, rows[{chosen[0] ? date : "", chosen[1] ? key.queue : "",
                              chosen[2] ? key.namespace_name : "", chosen[3] ? key.model : ""}]);
  }
}

}  // namespace

absl::StatusOr<v1::UsageResponse> ReportUsage(const v1::UsageRequest& request, Cluster& copy,
                                              absl::Time now) {
  const UsageHistory& history = SettleUsage(now, copy);
  const int64_t today = history.today();
  const absl::StatusOr<int64_t> since =
      ReadDay("since", request.since().empty() ? "7d" : request.since(), today);
  if (!since.ok()) return since.status();
  const absl::StatusOr<int64_t> until =
      request.until().empty() ? today + 1 : ReadDay("until", request.until(), today);
  if (!until.ok()) return until.status();
  const absl::StatusOr<Chosen> chosen = ReadColumns(request);
  if (!chosen.ok()) return chosen.status();
  if (*since < today - UsageHistory::kDaysKept || *since > today) {
    return Malformed("since: is outside the history; write a day from ",
                     absl::FormatCivilTime(kFirstDay + today - UsageHistory::kDaysKept), " to ",
                     absl::FormatCivilTime(kFirstDay + today));
  }
  if (*until <= *since)
    return Malformed("until: leaves no day in the period; write the day after the last one");

  v1::UsageResponse response;
  SetTimestamp(absl::FromUnixMillis(*since * kMillisPerDay), *response.mutable_start_time());
  SetTimestamp(std::min(absl::FromUnixMillis(*until * kMillisPerDay), history.now()),
               *response.mutable_end_time());
  std::map<RowNames, v1::UsageRow> rows;
  int64_t counted = 0;
  for (const auto& [number, day] : history.days()) {
    if (number < *since || number >= *until || number > today) continue;
    AddDay(*day, *chosen, rows);
    counted += day->counted;
  }
  response.set_counted_seconds(static_cast<double>(counted) / 1000);
  v1::UsageRow& total = *response.mutable_total();
  for (const auto& [names, amounts] : rows) {
    AddAmounts(amounts, total);
    v1::UsageRow& row = *response.add_rows() = amounts;
    row.set_day(names[0]);
    row.set_queue(names[1]);
    row.set_namespace_(names[2]);
    row.set_model(names[3]);
  }
  return response;
}

}  // namespace berth
