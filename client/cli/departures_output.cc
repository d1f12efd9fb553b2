#include "client/cli/departures_output.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/text.h"

namespace berth {

std::string FormatDepartures(const DeparturesReport& report) {
  std::string text =
      absl::StrFormat("Policy %s on %s with %s, offered load %g, %s.\n", report.policy,
                      Counted(report.nodes, "node"), Counted(report.gpus, "GPU"), report.load,
                      Counted(std::ssize(report.allocation_by_seed), "seed"));
  if (report.pods_cut > 0) {
    absl::StrAppend(&text, "--max-hours cut the duration of ", Counted(report.pods_cut, "pod"),
                    " of the trace.\n");
  }
  absl::StrAppendFormat(&text, "\nGPU allocated over %.1f hours after the warm-up: %.2f%%",
                        report.measured_hours, report.mean_allocation);
  if (report.allocation_by_seed.size() > 1) {
    const auto [least, most] = std::ranges::minmax(report.allocation_by_seed);
    absl::StrAppendFormat(&text, " (%.2f%% to %.2f%%)", least, most);
  }
  std::vector<TableRow> rows = {
      {"SIZE", "PODS", "MEAN WAIT", "MEDIAN", "99TH", "MAX", "STILL WAITING"}};
  for (const WaitFigures& waits : report.waits) {
    rows.push_back({waits.size, absl::StrCat(waits.pods),
                    absl::StrFormat("%.1f s", waits.mean_seconds),
                    absl::StrCat(waits.median_seconds, " s"), absl::StrCat(waits.p99_seconds, " s"),
                    absl::StrCat(waits.max_seconds, " s"), absl::StrCat(waits.still_waiting)});
  }
  return absl::StrCat(text, "\n\n", FormatTable(rows));
}

// No string here comes from the input, so none needs escaping.
std::string DeparturesJson(const DeparturesReport& report) {
  const auto append_waits = [](std::string* json, const WaitFigures& waits) {
    absl::StrAppendFormat(json,
                          R"(  {"size": "%s", "pods": %d, "stillWaiting": %d, "meanSeconds": %g, )"
                          R"("medianSeconds": %d, "p99Seconds": %d, "maxSeconds": %d})",
                          waits.size, waits.pods, waits.still_waiting, waits.mean_seconds,
                          waits.median_seconds, waits.p99_seconds, waits.max_seconds);
  };
  return absl::StrFormat(R"({
 "policy": "%s",
 "load": %g,
 "nodes": %d,
 "gpus": %d,
 "podsCut": %d,
 "measuredHours": %g,
 "meanAllocation": %g,
 "allocationBySeed": [%s],
 "waits": [
%s
 ]
}
)",
                         report.policy, report.load, report.nodes, report.gpus, report.pods_cut,
                         report.measured_hours, report.mean_allocation,
                         absl::StrJoin(report.allocation_by_seed, ", "),
                         absl::StrJoin(report.waits, ",\n", append_waits));
}

}  // namespace berth
