#include "cli/plan_table.h"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "cli/text.h"

namespace berth {
namespace {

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
                 {ContainerOf(share), CardOf(share),
                  share.memory_mib() > 0 ? absl::StrCat(share.memory_mib(), " MiB") : "all",
                  share.cores() > 0 ? absl::StrCat(share.cores(), "%") : "-"});
      rows.push_back(std::exchange(row, {"", "", ""}));
    }
  }
  return FormatTable(rows) + "\n";
}

std::string Consumed(const v1::DeviceRequestAllocationResult& result) {
  if (result.admin_access()) return "admin access";
  absl::btree_set<std::string> amounts;
  for (const auto& [name, amount] : result.consumed_capacity())
    amounts.insert(absl::StrCat(name, " ", amount.value()));
  if (amounts.empty()) return result.has_share_id() ? "a share" : "all";
  return absl::StrJoin(amounts, ", ");
}

std::string Claims(const v1::Plan& plan) {
  std::vector<TableRow> rows = {{"POD", "CLAIM", "REQUEST", "DEVICE", "TAKES"}};
  for (const v1::PlannedPod& pod : plan.pods()) {
    std::string pod_name = FullName(pod);
    for (const v1::ClaimGrant& claim : pod.claims()) {
      std::string name = claim.name().empty() ? "(new)" : claim.name();
      for (const auto& result : claim.allocation().devices().results()) {
        rows.push_back({std::exchange(pod_name, ""), std::exchange(name, ""), result.request(),
                        absl::StrCat(result.driver(), "/", result.pool(), "/", result.device()),
                        Consumed(result)});
      }
    }
  }
  return rows.size() == 1 ? "" : FormatTable(rows) + "\n";
}

std::string NameAndReason(const auto& pod) {
  return Line(1, FullName(pod)) + Line(2, pod.reason());
}

std::string Reasons(const v1::Plan& plan, v1::PlannedPod::Outcome outcome) {
  std::string lines;
  for (const v1::PlannedPod& pod : plan.pods()) {
    if (pod.outcome() == outcome) lines += NameAndReason(pod);
  }
  return lines;
}

constexpr std::string_view kUncheckedTitle = "Unchecked, so kube-scheduler may refuse the node";

std::string Unchecked(const v1::PlannedPod& pod) {
  if (pod.unchecked().empty()) return "";
  return Line(1, absl::StrCat(FullName(pod), ": ", pod.unchecked()));
}

std::string Problems(const google::protobuf::RepeatedPtrField<v1::Problem>& problems) {
  std::string lines;
  for (const v1::Problem& problem : problems) lines += Line(1, problem.message());
  return lines;
}

std::string Decision(bool is_planned, const v1::PlannedPod& pod) {
  if (!is_planned) return "-";
  std::string text = v1::PlannedPod::Outcome_Name(pod.outcome());
  if (pod.held()) text += " (held)";
  if (pod.has_node()) absl::StrAppend(&text, " ", pod.node(), " ", CardIds(pod.devices()));
  return text;
}

std::string ChangedPods(const v1::Comparison& comparison) {
  if (comparison.pods().empty()) return "No pending pod's decision changes.\n\n";
  std::vector<TableRow> rows = {{"POD", "BEFORE", "AFTER"}};
  std::string reasons;
  std::string unchecked;
  for (const v1::ChangedPod& pod : comparison.pods()) {
    rows.push_back({FullName(pod.has_after() ? pod.after() : pod.before()),
                    Decision(pod.has_before(), pod.before()),
                    Decision(pod.has_after(), pod.after())});
    if (pod.after().has_reason()) reasons += NameAndReason(pod.after());
    unchecked += Unchecked(pod.after());
  }
  return absl::StrCat(FormatTable(rows), "\n", Section("Not placed after the change", reasons),
                      Section(kUncheckedTitle, unchecked));
}

std::string Totals(const v1::PlanTotals& totals) {
  return absl::StrCat(totals.placed(), " placed, ", totals.pending(), " pending, ",
                      totals.invalid(), " invalid, ", Counted(totals.evictions(), "eviction"),
                      ".\n");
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

std::string CardOf(const v1::DeviceShare& share) {
  if (!share.id().empty()) return share.id();
  if (!share.has_profile()) return "(plain)";
  // One word, for scripts that split the table at spaces.
  return absl::StrCat("(", absl::StrReplaceAll(share.profile(), {{" ", "-"}}), ")");
}

std::string CardIds(const google::protobuf::RepeatedPtrField<v1::DeviceShare>& devices) {
  constexpr int kMostIds = 2;
  if (devices.size() > kMostIds) return absl::StrCat("(", devices.size(), " cards)");
  return absl::StrJoin(devices, ",", [](std::string* out, const v1::DeviceShare& share) {
    out->append(CardOf(share));
  });
}

std::string ListEvictions(const google::protobuf::RepeatedPtrField<v1::Eviction>& evictions) {
  std::string lines;
  for (const v1::Eviction& eviction : evictions) lines += NameAndReason(eviction);
  return lines;
}

std::string FormatComparison(const v1::Comparison& comparison) {
  return absl::StrCat(
      ChangedPods(comparison),
      Section("Evicted only after the change", ListEvictions(comparison.new_evictions())),
      Section("No longer evicted", ListEvictions(comparison.spared())),
      Section("New problems", Problems(comparison.new_problems())),
      "Before: ", Totals(comparison.before()), "After:  ", Totals(comparison.after()));
}

std::string FormatPlan(const v1::Plan& plan) {
  std::string unchecked;
  for (const v1::PlannedPod& pod : plan.pods()) unchecked += Unchecked(pod);
  return absl::StrCat(Placements(plan), Claims(plan),
                      Section("Evictions", ListEvictions(plan.evictions())),
                      Section("Pending", Reasons(plan, v1::PlannedPod::PENDING)),
                      Section("Invalid", Reasons(plan, v1::PlannedPod::INVALID)),
                      Section(kUncheckedTitle, unchecked),
                      Section("Problems", Problems(plan.problems())), Summary(plan));
}

}  // namespace berth
