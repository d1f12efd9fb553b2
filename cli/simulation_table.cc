#include "cli/simulation_table.h"

#include <format>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "cli/text.h"

namespace berth {
namespace {

enum class Unit { kPercent, kPods };

std::string Format(double value, Unit unit) {
  return unit == Unit::kPercent ? std::format("{:.2f}%", value) : std::format("{:.0f}", value);
}

TableRow FigureRow(const std::string& label, const v1::Statistic& figure, Unit unit, int runs,
                   std::string_view why_absent = "") {
  if (figure.runs() == 0) return {label, absl::StrCat("none: ", why_absent)};
  TableRow row = {label, Format(figure.mean(), unit)};
  if (runs == 1) return row;
  row.insert(
      row.end(),
      {figure.has_standard_deviation() ? std::format("{:.2f}", figure.standard_deviation()) : "-",
       Format(figure.min(), unit), Format(figure.max(), unit)});
  if (figure.runs() < runs) {
    row.push_back(std::format("(in {} of {} runs, {})", runs - figure.runs(), runs, why_absent));
  }
  return row;
}

}  // namespace

std::string FormatSimulation(const v1::Simulation& report) {
  const int runs = report.runs_size();
  const std::vector<TableRow> rows = {
      runs == 1 ? TableRow{"FIGURE", "VALUE"} : TableRow{"FIGURE", "MEAN", "STD DEV", "MIN", "MAX"},
      FigureRow("GPU allocated at 100% demand", report.allocation_at_100(), Unit::kPercent, runs,
                "demand never reached 100%"),
      FigureRow("GPU allocated at first refusal", report.allocation_at_first_refusal(),
                Unit::kPercent, runs, "no GPU pod that takes any model was refused"),
      FigureRow("GPU allocated in the end", report.final_allocation(), Unit::kPercent, runs),
      FigureRow("Pods placed", report.pods_placed(), Unit::kPods, runs),
      FigureRow("Pods refused", report.pods_refused(), Unit::kPods, runs),
  };
  const std::string arrivals =
      report.has_load() ? absl::StrCat("load ", report.load(), ", ", Counted(runs, "seed"))
                        : "pods in file order";
  return std::format("Policy {} on {} with {}, {}.\n\n{}", report.policy(),
                     Counted(report.nodes(), "node"), Counted(report.gpus(), "GPU"), arrivals,
                     FormatTable(rows));
}

}  // namespace berth
