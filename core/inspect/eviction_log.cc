#include "core/inspect/eviction_log.h"

#include <utility>

#include "core/kube/pod_reader.h"
#include "core/kube/timestamp.h"

namespace berth {
namespace {

std::string KeyOf(const v1::Eviction& eviction) {
  return PodKey(eviction.namespace_(), eviction.name());
}

}  // namespace

void EvictionLog::Propose(const v1::Proposal& proposal, const Cluster& cluster) {
  for (const v1::Eviction& eviction : proposal.evictions()) {
    v1::PastEviction& past = proposed_[proposal.id()].emplace_back();
    *past.mutable_eviction() = eviction;
    const KnownPod* victim = cluster.pods().Find(KeyOf(eviction));
    if (victim != nullptr && victim->hold)
      past.set_node(cluster.ledger().info(victim->hold->node).name());
  }
  // A proposal that lapses is never settled.
  if (proposed_.size() > kRemembered) proposed_.erase(proposed_.begin());
}

void EvictionLog::Settle(uint64_t proposal_id, bool accepted, absl::Time now) {
  auto proposal = proposed_.extract(proposal_id);
  if (!proposal || !accepted) return;
  for (v1::PastEviction& past : proposal.mapped()) {
    SetTimestamp(now, *past.mutable_time());
    Add(std::move(past));
  }
}

void EvictionLog::Add(v1::PastEviction past) {
  if (v1::Eviction::Rule_IsValid(past.eviction().rule())) ++counts_[past.eviction().rule()];
  const Entry& added = entries_.emplace_back(std::make_shared<v1::PastEviction>(std::move(past)));
  latest_[KeyOf(added->eviction())] = added;
  if (entries_.size() <= kRemembered) return;
  const auto oldest = latest_.find(KeyOf(entries_.front()->eviction()));
  if (oldest->second == entries_.front()) latest_.erase(oldest);
  entries_.pop_front();
}

EvictionLog::Entry EvictionLog::Find(std::string_view key) const {
  const auto found = latest_.find(key);
  return found == latest_.end() ? nullptr : found->second;
}

}  // namespace berth
