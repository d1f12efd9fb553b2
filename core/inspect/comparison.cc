#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "berth/v1/scheduler.pb.h"
#include "core/inspect/questions.h"
#include "core/kube/pod_reader.h"
#include "google/protobuf/repeated_ptr_field.h"

namespace berth {
namespace {

using Evictions = google::protobuf::RepeatedPtrField<v1::Eviction>;

std::string KeyOf(const auto& pod) { return PodKey(pod.namespace_(), pod.name()); }

v1::PlanTotals TotalsOf(const v1::Plan& plan) {
  const auto count = [&](v1::PlannedPod::Outcome outcome) {
    return std::ranges::count(plan.pods(), outcome, &v1::PlannedPod::outcome);
  };
  v1::PlanTotals totals;
  totals.set_placed(count(v1::PlannedPod::PLACED));
  totals.set_pending(count(v1::PlannedPod::PENDING));
  totals.set_invalid(count(v1::PlannedPod::INVALID));
  totals.set_evictions(plan.evictions_size());
  return totals;
}

// In no order, and without plain cards, among which the kubelet picks.
std::vector<std::string> SharesOf(const v1::PlannedPod& pod) {
  std::vector<std::string> shares;
  for (const v1::DeviceShare& share : pod.devices()) {
    if (!pod.annotations().empty() || !pod.claims().empty())
      shares.push_back(share.SerializeAsString());
  }
  for (const v1::ClaimGrant& claim : pod.claims()) {
    for (const auto& result : claim.allocation().devices().results())
      shares.push_back(absl::StrCat(result.driver(), "/", result.pool(), "/", result.device()));
  }
  std::ranges::sort(shares);
  return shares;
}

bool IsSameDecision(const v1::PlannedPod& a, const v1::PlannedPod& b) {
  return a.outcome() == b.outcome() && a.node() == b.node() && a.held() == b.held() &&
         SharesOf(a) == SharesOf(b);
}

Evictions Without(const Evictions& all, const Evictions& others) {
  absl::flat_hash_set<std::string> keys;
  for (const v1::Eviction& eviction : others) keys.insert(KeyOf(eviction));
  Evictions rest;
  for (const v1::Eviction& eviction : all) {
    if (!keys.contains(KeyOf(eviction))) *rest.Add() = eviction;
  }
  return rest;
}

void ComparePods(const v1::Plan& before, const v1::Plan& after, v1::Comparison& out) {
  absl::flat_hash_map<std::string, const v1::PlannedPod*> unmatched;
  for (const v1::PlannedPod& pod : before.pods()) unmatched[KeyOf(pod)] = &pod;
  for (const v1::PlannedPod& pod : after.pods()) {
    const auto earlier = unmatched.extract(KeyOf(pod));
    if (earlier && IsSameDecision(*earlier.mapped(), pod)) continue;
    v1::ChangedPod& changed = *out.add_pods();
    if (earlier) *changed.mutable_before() = *earlier.mapped();
    *changed.mutable_after() = pod;
  }
  for (const v1::PlannedPod& pod : before.pods()) {
    if (unmatched.contains(KeyOf(pod))) *out.add_pods()->mutable_before() = pod;
  }
}

}  // namespace

v1::Comparison Compare(const v1::Plan& before, const v1::Plan& after,
                       absl::Span<const v1::Problem> problems) {
  v1::Comparison comparison;
  *comparison.mutable_before() = TotalsOf(before);
  *comparison.mutable_after() = TotalsOf(after);
  ComparePods(before, after, comparison);
  *comparison.mutable_new_evictions() = Without(after.evictions(), before.evictions());
  *comparison.mutable_spared() = Without(before.evictions(), after.evictions());

  absl::flat_hash_set<std::string_view> known;
  for (const v1::Problem& problem : before.problems()) known.insert(problem.message());
  const auto add = [&](const v1::Problem& problem) {
    if (known.insert(problem.message()).second) *comparison.add_new_problems() = problem;
  };
  std::ranges::for_each(problems, add);
  std::ranges::for_each(after.problems(), add);
  return comparison;
}

}  // namespace berth
