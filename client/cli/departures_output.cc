#include "client/cli/departures_output.h"

#include <algorithm>
#include <format>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/cli/text.h"

namespace berth {

std::string FormatDepartures(const DeparturesReport& report) {
  std::string text =
      std::format("Policy {} on {} with {}, offered load {:g}, {}.\n", report.policy,
                  Counted(report.nodes, "node"), Counted(report.gpus, "GPU"), report.load,
                  Counted(std::ssize(report.allocation_by_seed), "seed"));
  if (report.pods_cut > 0) {
    absl::StrAppend(&text, "--max-hours cut the duration of ", Counted(report.pods_cut, "pod"),
                    " of the trace.\n");
  }
  text += std::format("\nGPU allocated over {:.1f} hours after the warm-up: {:.2f}%",
                      report.measured_hours, report.mean_allocation);
  if (report.allocation_by_seed.size() > 1) {
    const auto [least, most] = std::ranges::minmax(report.allocation_by_seed);
    text += std::format(" ({:.2f}% to {:.2f}%)", least, most);
  }
  std::vector<TableRow> rows = {
      {"SIZE", "PODS", "MEAN WAIT", "MEDIAN", "99TH", "MAX", "STILL WAITING"}};
  for (const WaitFigures& waits : report.waits) {
    rows.push_back({waits.size, absl::StrCat(waits.pods),
                    std::format("{:.1f} s", waits.mean_seconds),
                    absl::StrCat(waits.median_seconds, " s"), absl::StrCat(waits.p99_seconds, " s"),
                    absl::StrCat(waits.max_seconds, " s"), absl::StrCat(waits.still_waiting)});
  }
  return absl::StrCat(text, "\n\n", FormatTable(rows));
}

google::protobuf::Struct DeparturesJson(const DeparturesReport& report) {
  google::protobuf::Struct json;
  auto& fields = *json.mutable_fields();
  fields["policy"].set_string_value(report.policy);
  fields["load"].set_number_value(report.load);
  fields["nodes"].set_number_value(report.nodes);
  fields["gpus"].set_number_value(report.gpus);
  fields["podsCut"].set_number_value(report.pods_cut);
  fields["measuredHours"].set_number_value(report.measured_hours);
  fields["meanAllocation"].set_number_value(report.mean_allocation);
  for (const double allocation : report.allocation_by_seed) {
    fields["allocationBySeed"].mutable_list_value()->add_values()->set_number_value(allocation);
  }
  google::protobuf::ListValue& rows = *fields["waits"].mutable_list_value();
  for (const WaitFigures& waits : report.waits) {
    auto& row = *rows.add_values()->mutable_struct_value()->mutable_fields();
    row["size"].set_string_value(waits.size);
    row["pods"].set_number_value(waits.pods);
    row["stillWaiting"].set_number_value(waits.still_waiting);
    row["meanSeconds"].set_number_value(waits.mean_seconds);
    row["medianSeconds"].set_number_value(waits.median_seconds);
    row["p99Seconds"].set_number_value(waits.p99_seconds);
    row["maxSeconds"].set_number_value(waits.max_seconds);
  }
  return json;
}

}  // namespace berth
