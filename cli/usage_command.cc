#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "cli/commands.h"
#include "cli/inspection_text.h"
#include "cli/query_command.h"
#include "cli/text.h"
#include "core/kube/timestamp.h"
#include "manifest/csv_cell.h"

namespace berth {
namespace {

struct NameColumn {
  std::string name;
  const std::string& (v1::UsageRow::*get)() const;
};

// In the order by which the server sorts its rows.
std::vector<NameColumn> NameColumns(const std::vector<std::string>& by) {
  std::vector<NameColumn> columns = {{"day", &v1::UsageRow::day},
                                     {"queue", &v1::UsageRow::queue},
                                     {"namespace", &v1::UsageRow::namespace_},
                                     {"model", &v1::UsageRow::model}};
  std::erase_if(columns, [&](const NameColumn& c) { return std::ranges::count(by, c.name) == 0; });
  return columns;
}

double MeanWait(const v1::UsageRow& row) {
  return row.started_pods() == 0 ? 0 : row.wait_seconds() / row.started_pods();
}

std::string Wait(const v1::UsageRow& row, double seconds) {
  return row.started_pods() == 0 ? "-" : absl::FormatDuration(absl::Seconds(std::round(seconds)));
}

TableRow WithAmounts(TableRow cells, const v1::UsageRow& row) {
  cells.insert(cells.end(), {Decimal(row.held_card_hours()), Decimal(row.deserved_card_hours()),
                             Decimal(row.borrowed_card_hours()), absl::StrCat(row.started_pods()),
                             Wait(row, MeanWait(row)), Wait(row, row.longest_wait_seconds()),
                             absl::StrCat(row.evicted_pods()), Decimal(row.lost_card_hours())});
  return cells;
}

std::string Heading(const v1::UsageResponse& usage) {
  const absl::Time start = ToTime(usage.start_time());
  const absl::Time end = ToTime(usage.end_time());
  const auto format = [](absl::Time time) {
    return absl::FormatTime("%Y-%m-%d %H:%M", time, absl::UTCTimeZone());
  };
  return absl::StrCat("GPU-hours from ", format(start), " to ", format(end),
                      " UTC. The history covers ", Decimal(usage.counted_seconds() / 3600),
                      " of these ", Decimal(absl::ToDoubleHours(end - start)), " hours.\n");
}

std::string FormatUsage(const v1::UsageResponse& usage, const std::vector<NameColumn>& columns) {
  if (usage.rows().empty()) return Heading(usage);
  std::vector<TableRow> table(1);
  for (const NameColumn& column : columns) table[0].push_back(absl::AsciiStrToUpper(column.name));
  table[0].insert(table[0].end(), {"HELD", "DESERVED", "BORROWED", "STARTED", "MEAN WAIT",
                                   "LONGEST WAIT", "EVICTED", "LOST"});
  for (const v1::UsageRow& row : usage.rows()) {
    TableRow names;
    names.reserve(columns.size());
    for (const NameColumn& column : columns)
      names.push_back((row.*column.get)().empty() ? "(none)" : (row.*column.get)());
    table.push_back(WithAmounts(std::move(names), row));
  }
  TableRow total(columns.size());
  total[0] = "(total)";
  table.push_back(WithAmounts(std::move(total), usage.total()));
  return absl::StrCat(Heading(usage), "\n", FormatTable(table));
}

std::string FormatCsv(const v1::UsageResponse& usage, const std::vector<NameColumn>& columns) {
  std::string csv;
  for (const NameColumn& column : columns) absl::StrAppend(&csv, column.name, ",");
  csv +=
      "held_gpu_hours,deserved_gpu_hours,borrowed_gpu_hours,started_pods,mean_wait_seconds,"
      "longest_wait_seconds,evicted_pods,lost_gpu_hours\n";
  for (const v1::UsageRow& row : usage.rows()) {
    for (const NameColumn& column : columns) {
      const std::string& name = (row.*column.get)();
      absl::StrAppend(&csv, column.name == "day" ? name : NameCell(name), ",");
    }
    absl::StrAppendFormat(&csv, "%.4f,%.4f,%.4f,%d,%.1f,%.1f,%d,%.4f\n", row.held_card_hours(),
                          row.deserved_card_hours(), row.borrowed_card_hours(), row.started_pods(),
                          MeanWait(row), row.longest_wait_seconds(), row.evicted_pods(),
                          row.lost_card_hours());
  }
  return csv;
}

class UsageCommand final : public QueryCommand {
 public:
  Help Describe() const override {
    return {"usage",
            "Show the GPU-hours held, deserved and borrowed, the waits and the work lost",
            {"berth usage --server 127.0.0.1:50051",
             "berth usage --since 30d --by namespace,model -f snapshot.json",
             "berth usage --since 7d --until 0d -o csv -f snapshot.json > week.csv"},
            /*is_table=*/true};
  }

 private:
  void DeclareOwn(Flags& flags) override {
    flags.Add("--since", "DAY", request_.mutable_since(),
              "The first day, in UTC: a date such as 2027-01-31, or 7d (the default) for 7 days "
              "ago. At most 90d");
    flags.Add("--until", "DAY", request_.mutable_until(),
              "The day after the last, so 0d leaves out today. The default is up to now");
    flags.Add("--by", "NAMES", &by_, "Any of queue (the default), namespace, model and day")
        .SplitAtCommas()
        .OneOf({"queue", "namespace", "model", "day"});
  }

  absl::Status Ask(const Client& client) override {
    request_.mutable_by()->Assign(by_.begin(), by_.end());
    return Show(client.Usage(request_), [&](const v1::UsageResponse& usage) {
      return (common().csv ? FormatCsv : FormatUsage)(usage, NameColumns(by_));
    });
  }

  v1::UsageRequest request_;
  std::vector<std::string> by_ = {"queue"};
};

}  // namespace

std::unique_ptr<Command> MakeUsageCommand() { return std::make_unique<UsageCommand>(); }

}  // namespace berth
