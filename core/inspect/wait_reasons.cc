#include "core/inspect/wait_reasons.h"

#include "absl/strings/str_cat.h"
#include "core/batch/queue_rules.h"
#include "core/model/obstacles.h"
#include "core/model/quota.h"
#include "core/placement/node_filter.h"
#include "core/queue/pre_enqueue.h"

namespace berth {
namespace {

// With this few kinds of pod, every reason is computed again after any change.
constexpr size_t kKindsKeptCurrent = 8;
// A scan of 5,000 nodes takes a few percent of this.
constexpr absl::Duration kLifetimePerKind = absl::Milliseconds(100);

WaitReason Scan(const NodeFilter& filter, const Ledger& ledger) {
  const NodeFilter::ScanResult scan = filter.Scan(ledger, nullptr, 1);
  if (scan.feasible.empty()) return WaitReason::Of(scan.refusal);
  return {.text = absl::StrCat("has room, as on node ", ledger.info(scan.feasible.front()).name(),
                               ", and waits for its scheduler")};
}

v1::Obstacle::Code FirstCode(const auto& refusal) {
  return refusal.obstacles().empty() ? v1::Obstacle::CODE_UNSPECIFIED : refusal.obstacles(0).code();
}

}  // namespace

std::optional<v1::Refusal> FindWaitCause(const Pod& pod, const Cluster& cluster) {
  if (!pod.gated_because.empty()) return RefusalOfHeldPod(pod.gated_because);
  if (std::optional<v1::Refusal> status = LastStatus(pod, cluster)) return status;
  return CheckQueue(pod, nullptr, cluster.queues(), cluster.ledger);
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

WaitReason WaitReasons::Find(const Pod& pod, const Cluster& cluster, absl::Time now) {
  if (!pod.fault.empty()) return {.invalid = true, .text = pod.fault};
  if (const std::optional<v1::Refusal> cause = FindWaitCause(pod, cluster))
    return WaitReason::Of(*cause);

  const Ledger& ledger = cluster.ledger;
  const Quota quota_left = LimitingQuota(pod, ledger);
  Entry& entry =
      entries_[{pod.request, ledger.sharing_terms().ViewOf(pod.meta), QuotaView(pod, quota_left)}];
  entry.used = now;
  const absl::Duration lifetime = entries_.size() <= kKindsKeptCurrent
                                      ? absl::ZeroDuration()
                                      : kLifetimePerKind * entries_.size();
  const bool is_new = entry.found == absl::InfinitePast();
  if (is_new || (entry.revision != ledger.revision() && now > entry.found + lifetime)) {
    entry = {Scan(NodeFilter(cluster.settings(), quota_left, pod), ledger), ledger.revision(), now,
             now};
  }
  return entry.reason;
}

void WaitReasons::ForgetUnusedSince(absl::Time time) {
  absl::erase_if(entries_, [&](const auto& entry) { return entry.second.used < time; });
}

}  // namespace berth
