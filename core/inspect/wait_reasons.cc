#include "core/inspect/wait_reasons.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/fit/cluster_rules.h"
#include "core/inspect/wording.h"
#include "core/ledger/ledger.h"
#include "core/ledger/transaction.h"
#include "core/model/obstacles.h"
#include "core/model/quota.h"
#include "core/model/storage.h"
#include "core/queue/queued_job.h"

namespace berth {
namespace {

// With this few cached reasons, each is computed again after any change.
constexpr size_t kEntriesKeptCurrent = 8;
// A scan of 5,000 nodes takes a few percent of this.
constexpr absl::Duration kLifetimePerEntry = absl::Milliseconds(100);

WaitReason Conclude(const Pod& pod, const NodeFilter::ScanResult& scan, const Cluster& cluster,
                    Diagnoser& diagnoser) {
  if (scan.feasible.empty()) return WaitReason::Of(diagnoser.Diagnose(pod, scan.refusal));
  return {.text = DescribeRoom(cluster.ledger.info(scan.feasible.front()).name())};
}

}  // namespace

WaitReason WaitReason::Of(const v1::Refusal& refusal) {
  return {FirstCode(refusal), false, refusal.held(), refusal.reason()};
}

WaitReasons::Entry& WaitReasons::Scan(const Pod& pod, ClusterRules rules, const Cluster& cluster,
                                      absl::Time now) {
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
  const Version version(ledger.revision() + ledger.object_changes(), cluster.queue_tree,
                        cluster.queue.is_watched);
  if (entry.scan == nullptr || (entry.version != version && now > entry.found + lifetime)) {
    const NodeFilter filter(cluster.settings(), quota_left, std::move(rules), std::move(dra), pod);
    entry = {std::make_shared<NodeFilter::ScanResult>(filter.Scan(ledger, nullptr, 1)), version,
             now, now};
  }
  return entry;
}

WaitReason WaitReasons::Find(const Pod& pod, Cluster& cluster, Diagnoser& diagnoser,
                             absl::Time now) {
  if (!pod.fault.empty()) return {.invalid = true, .text = pod.fault};
  if (const std::optional<v1::Refusal> status = FindStatus(pod, cluster))
    return WaitReason::Of(*status);
  const QueuedPod* queued = cluster.queue.FindQueued(pod.key);
  if (queued != nullptr && cluster.queue.FindJobOf(pod.key)->starvation != nullptr) {
    Transaction transaction(cluster.ledger);
    cluster.queue.IgnoreOwnReservations(pod, transaction);
    const NodeFilter filter(cluster.settings(), cluster.ledger, pod);
    return Conclude(pod, filter.Scan(cluster.ledger, nullptr, 1), cluster, diagnoser);
  }
  // Far more pods share a shape than share their rules, so a lack of room is looked for first.
  Entry* entry = &Scan(pod, ClusterRules(), cluster, now);
  if (!entry->scan->feasible.empty())
    entry = &Scan(pod, ClusterRules(pod, cluster.ledger), cluster, now);
  const auto [reason, is_new] = entry->reasons.try_emplace(
      Standing(pod.batch.queue, pod.batch.may_evict, queued != nullptr ? queued->note : ""));
  if (is_new) reason->second = Conclude(pod, *entry->scan, cluster, diagnoser);
  return reason->second;
}

void WaitReasons::ForgetUnusedSince(absl::Time time) {
  absl::erase_if(entries_, [&](const auto& entry) { return entry.second.used < time; });
}

}  // namespace berth
