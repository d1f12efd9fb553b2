#include "core/inspect/wait_reasons.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/batch/queue_rules.h"
#include "core/fit/cluster_rules.h"
#include "core/ledger/ledger.h"
#include "core/model/obstacles.h"
#include "core/model/quota.h"
#include "core/model/storage.h"
#include "core/placement/node_filter.h"
#include "core/queue/pre_enqueue.h"

namespace berth {
namespace {

// With this few cached reasons, each is computed again after any change.
constexpr size_t kEntriesKeptCurrent = 8;
// A scan of 5,000 nodes takes a few percent of this.
constexpr absl::Duration kLifetimePerEntry = absl::Milliseconds(100);

WaitReason Scan(const NodeFilter& filter, const Ledger& ledger) {
  const NodeFilter::ScanResult scan = filter.Scan(ledger, nullptr, 1);
  if (scan.feasible.empty()) return WaitReason::Of(scan.refusal);
  return {.text = absl::StrCat("has room, as on node ", ledger.info(scan.feasible.front()).name(),
                               ", and waits for its scheduler")};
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

const WaitReason& WaitReasons::FindCached(const Pod& pod, ClusterRules rules,
                                          const Cluster& cluster, absl::Time now) {
  const Ledger& ledger = cluster.ledger;
  const Quota quota_left = LimitingQuota(pod, ledger);
  Signature signature{
      pod.request, ledger.sharing_terms().ViewOf(pod.meta), QuotaView(pod, quota_left), {}, {}};
  ClaimContext dra = ClaimContext::Of(pod, ledger);
  for (const ClaimUse& use : dra.joined)
    std::get<std::vector<std::string>>(signature).push_back(use.claim->key);
  if (!rules.empty()) {
    std::vector<std::string> claims;
    std::ranges::transform(pod.volumes, std::back_inserter(claims), &PodVolume::claim);
    std::get<std::optional<RulesView>>(signature).emplace(pod.shared_constraints, pod.label_hash,
                                                          std::move(claims));
  }
  Entry& entry = entries_[signature];
  entry.used = now;
  const absl::Duration lifetime = entries_.size() <= kEntriesKeptCurrent
                                      ? absl::ZeroDuration()
                                      : kLifetimePerEntry * entries_.size();
  const bool is_new = entry.found == absl::InfinitePast();
  const uint64_t changes = ledger.revision() + ledger.object_changes();
  if (is_new || (entry.changes != changes && now > entry.found + lifetime)) {
    entry = {Scan(NodeFilter(cluster.settings(), quota_left, std::move(rules), std::move(dra), pod),
                  ledger),
             changes, now, now};
  }
  return entry.reason;
}

WaitReason WaitReasons::Find(const Pod& pod, const Cluster& cluster, absl::Time now) {
  if (!pod.fault.empty()) return {.invalid = true, .text = pod.fault};
  if (const std::optional<v1::Refusal> cause = FindWaitCause(pod, cluster))
    return WaitReason::Of(*cause);
  if (const std::optional<v1::Refusal> claim = CheckClaims(pod, cluster.ledger))
    return WaitReason::Of(*claim);
  // Far more pods share a shape than share their rules, so a lack of room is looked for first.
  WaitReason by_shape = FindCached(pod, ClusterRules(), cluster, now);
  if (by_shape.code != v1::Obstacle::CODE_UNSPECIFIED) return by_shape;
  return FindCached(pod, ClusterRules(pod, cluster.ledger), cluster, now);
}

void WaitReasons::ForgetUnusedSince(absl::Time time) {
  absl::erase_if(entries_, [&](const auto& entry) { return entry.second.used < time; });
}

}  // namespace berth
