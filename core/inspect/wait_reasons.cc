#include "core/inspect/wait_reasons.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "core/batch/queue_rules.h"
#include "core/fit/fitter.h"
#include "core/fit/node_rules.h"
#include "core/fit/quota_rules.h"
#include "core/model/obstacles.h"
#include "core/policy/best_fit.h"

namespace berth {
namespace {

// So few kinds are judged anew after any change.
constexpr size_t kKindsKeptCurrent = 8;
// A scan of 5,000 nodes takes a few percent of this.
constexpr absl::Duration kLifetimePerKind = absl::Milliseconds(100);

WaitReason Scan(const Pod& pod, const Quota& quota_left, const Cluster& cluster) {
  const BestFitCard any_card;
  Fitter fitter(cluster.settings(), pod, quota_left, any_card);
  Obstacles obstacles;
  for (NodeId id = 0; id < cluster.ledger().id_limit(); ++id) {
    const NodeInfo& info = cluster.ledger().info(id);
    if (NodeAdmits(*pod.request, info, &obstacles) && fitter.Fit(info, &obstacles) != nullptr) {
      return {.text = absl::StrCat("has room, as on node ", info.name(),
                                   ", and waits for its scheduler")};
    }
  }
  return WaitReason::Of(std::move(obstacles).ToRefusal());
}

v1::Obstacle::Code FirstCode(const auto& refusal) {
  return refusal.obstacles().empty() ? v1::Obstacle::CODE_UNSPECIFIED : refusal.obstacles(0).code();
}

}  // namespace

std::optional<v1::Refusal> FindHold(const Pod& pod, Cluster& cluster) {
  if (!pod.gated_because.empty()) return RefusalOfGatedPod(pod.gated_because);
  if (std::optional<v1::Refusal> verdict = cluster.waiting().FindVerdict(pod)) return verdict;
  return CheckQueue(pod, nullptr, cluster.objects().queues(), cluster.ledger());
}

WaitReason WaitReason::Of(const v1::Refusal& refusal) {
  return {FirstCode(refusal), false, refusal.held(), refusal.reason()};
}

WaitReason WaitReason::Of(const v1::PlannedPod& planned) {
  if (planned.outcome() == v1::PlannedPod::PLACED) {
    return {.text = absl::StrCat("would start on node ", planned.node(), " in its turn")};
  }
  return {FirstCode(planned), planned.outcome() == v1::PlannedPod::INVALID, planned.held(),
          planned.reason()};
}

WaitReason WaitReasons::Find(const Pod& pod, Cluster& cluster, absl::Time now) {
  if (!pod.fault.empty()) return {.invalid = true, .text = pod.fault};
  if (const std::optional<v1::Refusal> hold = FindHold(pod, cluster)) return WaitReason::Of(*hold);

  const Ledger& ledger = cluster.ledger();
  const Quota quota_left = BindingQuota(pod, ledger);
  Entry& entry =
      entries_[{pod.request, ledger.sharing_terms().ViewOf(pod.meta), QuotaView(pod, quota_left)}];
  entry.used = now;
  const absl::Duration lifetime = entries_.size() <= kKindsKeptCurrent
                                      ? absl::ZeroDuration()
                                      : kLifetimePerKind * entries_.size();
  const bool is_new = entry.found == absl::InfinitePast();
  if (is_new || (entry.revision != ledger.revision() && now > entry.found + lifetime)) {
    entry = {Scan(pod, quota_left, cluster), ledger.revision(), now, now};
    ++scans_;
  }
  return entry.reason;
}

void WaitReasons::ForgetUnusedSince(absl::Time time) {
  absl::erase_if(entries_, [&](const auto& entry) { return entry.second.used < time; });
}

}  // namespace berth
