#include "cli/departures_output.h"

#include <algorithm>
#include <format>
#include <vector>

#include "absl/strings/str_cat.h"
#include "cli/text.h"

namespace berth {

std::string FormatDepartures(const v1::Departures& report) {
  std::string text =
      std::format("Policy {} on {} with {}, offered load {:g}, {}.\n", report.policy(),
                  Counted(report.nodes(), "node"), Counted(report.gpus(), "GPU"), report.load(),
                  Counted(std::ssize(report.allocation_by_seed()), "seed"));
  if (report.pods_cut() > 0) {
    absl::StrAppend(&text, "--max-hours cut the duration of ", Counted(report.pods_cut(), "pod"),
                    " of the trace.\n");
  }
  text += std::format("\nGPU allocated over {:.1f} hours after the warm-up: {:.2f}%",
                      report.measured_hours(), report.mean_allocation());
  if (report.allocation_by_seed().size() > 1) {
    const auto [least, most] = std::ranges::minmax(report.allocation_by_seed());
    text += std::format(" ({:.2f}% to {:.2f}%)", least, most);
  }
  std::vector<TableRow> rows = {
      {"SIZE", "PODS", "MEAN WAIT", "MEDIAN", "99TH", "MAX", "STILL WAITING"}};
  for (const v1::WaitFigures& waits : report.waits()) {
    rows.push_back(
        {waits.size(), absl::StrCat(waits.pods()), std::format("{:.1f} s", waits.mean_seconds()),
         std::format("{:.0f} s", waits.median_seconds()),
         std::format("{:.0f} s", waits.p99_seconds()), std::format("{:.0f} s", waits.max_seconds()),
         absl::StrCat(waits.still_waiting())});
  }
  absl::StrAppend(&text, "\n\n", FormatTable(rows));
  if (report.allocation_by_seed().size() > 1) text += "Counts of pods are totals over the seeds.\n";
  if (report.has_warm_up_waits()) {
    const v1::WaitFigures& waits = report.warm_up_waits();
    text += std::format(
        "The table leaves out {} waiting since the warm-up: mean wait {:.1f} s, {} still "
        "waiting.\n",
        Counted(waits.pods(), "pod"), waits.mean_seconds(), waits.still_waiting());
  }
  return text;
}

}  // namespace berth
