#include "client/cli/plan_table.h"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/cli/text.h"

namespace berth {
namespace {

std::string FullName(const auto& pod) { return absl::StrCat(pod.namespace_(), "/", pod.name()); }

std::string Placements(const v1::Plan& plan) {
  if (plan.pods().empty()) return "";
  std::vector<TableRow> rows = {{"POD", "OUTCOME", "NODE", "CONTAINER", "CARD", "MEMORY", "CORES"}};
  for (const v1::PlannedPod& pod : plan.pods()) {
    TableRow row = {FullName(pod), v1::PlannedPod::Outcome_Name(pod.outcome()), pod.node()};
    if (pod.devices().empty()) {
      const bool backfilled = pod.backfill() && pod.outcome() == v1::PlannedPod::PLACED;
      row.emplace_back(backfilled ? "(backfill)" : "");
      rows.push_back(std::move(row));
      continue;
    }
    for (const v1::DeviceShare& share : pod.devices()) {
      row.insert(row.end(),
                 {share.container(), share.id(),
                  share.memory_mib() > 0 ? absl::StrCat(share.memory_mib(), " MiB") : "all",
                  share.cores() > 0 ? absl::StrCat(share.cores(), "%") : "-"});
      rows.push_back(std::exchange(row, {"", "", ""}));
    }
  }
  return FormatTable(rows) + "\n";
}

std::string Section(std::string_view title, std::string_view lines) {
  return lines.empty() ? "" : absl::StrCat(title, ":\n", lines, "\n");
}

std::string NameAndReason(const auto& pod) {
  return absl::StrCat("  ", Printable(FullName(pod)), "\n    ", Printable(pod.reason()), "\n");
}

std::string Evictions(const v1::Plan& plan) {
  std::string lines;
  for (const v1::Eviction& eviction : plan.evictions()) lines += NameAndReason(eviction);
  return lines;
}

std::string Reasons(const v1::Plan& plan, v1::PlannedPod::Outcome outcome) {
  std::string lines;
  for (const v1::PlannedPod& pod : plan.pods()) {
    if (pod.outcome() == outcome) lines += NameAndReason(pod);
  }
  return lines;
}

std::string Problems(const v1::Plan& plan) {
  std::string lines;
  for (const v1::Problem& problem : plan.problems()) {
    absl::StrAppend(&lines, "  ", Printable(problem.message()), "\n");
  }
  return lines;
}

std::string Summary(const v1::Plan& plan) {
  const auto count = [&](v1::PlannedPod::Outcome outcome) {
    return std::ranges::count(plan.pods(), outcome, &v1::PlannedPod::outcome);
  };
  std::string summary =
      plan.pods().empty()
          ? "No pod is waiting for a node."
          : absl::StrCat(Counted(plan.pods_size(), "pod"), ": ", count(v1::PlannedPod::PLACED),
                         " placed, ", count(v1::PlannedPod::PENDING), " pending, ",
                         count(v1::PlannedPod::INVALID), " invalid.");
  if (!plan.evictions().empty()) {
    absl::StrAppend(&summary, " ", Counted(plan.evictions_size(), "eviction"), ".");
  }
  if (!plan.problems().empty()) {
    absl::StrAppend(&summary, " ", Counted(plan.problems_size(), "problem"), " in the cluster.");
  }
  return summary + "\n";
}

}  // namespace

std::string FormatPlan(const v1::Plan& plan) {
  return absl::StrCat(Placements(plan), Section("Evictions", Evictions(plan)),
                      Section("Pending", Reasons(plan, v1::PlannedPod::PENDING)),
                      Section("Invalid", Reasons(plan, v1::PlannedPod::INVALID)),
                      Section("Problems", Problems(plan)), Summary(plan));
}

}  // namespace berth
