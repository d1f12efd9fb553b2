#include "core/cluster/waiters.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace berth {
namespace {

// Twice the time after which kube-scheduler retries a pod, and so asks again, whatever happens.
constexpr absl::Duration kLongestWait = absl::Minutes(10);
constexpr absl::Duration kVetoLifetime = absl::Seconds(30);
// How often hopeless pods are checked for edits and deletion.
constexpr absl::Duration kWakeEvery = absl::Seconds(2);

}  // namespace

NodeSet Union(const NodeSet& a, const NodeSet& b) {
  if (a == nullptr || b == nullptr) return a != nullptr ? a : b;
  auto both = std::make_shared<absl::flat_hash_set<std::string>>(*a);
  both->insert(b->begin(), b->end());
  return both;
}

void Waiter::KeepExceptions(absl::Time now) { vetoes_lapse = now + kVetoLifetime; }

void MentionVeto(std::string_view veto_reason, v1::Refusal& refusal) {
  if (!veto_reason.empty()) absl::StrAppend(refusal.mutable_reason(), " (", veto_reason, ")");
}

Waiter* Waiters::Find(std::string_view key) {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : &found->second;
}

Waiter& Waiters::Add(std::shared_ptr<const Pod> pod, NodeSet except_nodes, absl::Time now) {
  Waiter& waiter = by_key_[pod->key];
  if (waiter.pod == nullptr) {
    waiter.sequence = ++last_sequence_;
    waiter.since = now;
  } else if (waiter.is_hopeless || waiter.pod->request != pod->request) {
    waiter.judged_at.reset();
  }
  waiter.pod = std::move(pod);
  waiter.until = now + kLongestWait;
  if (waiter.vetoes_lapse == absl::InfiniteFuture()) waiter.except_nodes = nullptr;
  waiter.except_nodes = Union(waiter.except_nodes, except_nodes);
  waiter.asked_except = std::move(except_nodes);
  awake_[waiter.sequence] = &waiter;
  return waiter;
}

void Waiters::Erase(std::string_view key) {
  if (const auto erased = by_key_.extract(key)) awake_.erase(erased.mapped().sequence);
}

void Waiters::Clear() {
  by_key_.clear();
  awake_.clear();
}

bool Waiters::Refresh(Waiter& waiter, absl::Time now) const {
  if (now > waiter.vetoes_lapse) {
    waiter.except_nodes = waiter.asked_except;
    waiter.vetoes_lapse = absl::InfiniteFuture();
    waiter.veto_reason.clear();
  }
  if (now > waiter.until) return false;
  const KnownPod* known = pods_.Find(waiter.pod->key);
  if (known == nullptr || !SameUid(known->pod->uid, waiter.pod->uid)) {
    return !waiter.was_sent && !pods_.IsGone(waiter.pod->uid);
  }
  waiter.was_sent = true;
  if (waiter.pod != known->pod) {
    if (waiter.pod->request != known->pod->request) waiter.judged_at.reset();
    waiter.pod = known->pod;
  }
  return !known->hold;
}

std::vector<std::string> Waiters::RefreshAll(absl::Time now) {
  std::vector<std::string> gone;
  const auto is_awake = [&](Waiter& waiter) {
    if (Refresh(waiter, now)) return waiter.must_retry || !IsHopeless(waiter);
    gone.push_back(waiter.pod->key);
    return false;
  };
  const bool nodes_changed =
      std::exchange(woken_at_, ledger_.node_revision()) != ledger_.node_revision();
  if (awake_.size() < by_key_.size() && (nodes_changed || now >= next_waking_)) {
    next_waking_ = now + kWakeEvery;
    awake_.clear();
    for (auto& [key, waiter] : by_key_) {
      if (is_awake(waiter)) awake_[waiter.sequence] = &waiter;
    }
  } else {
    absl::erase_if(awake_, [&](const auto& entry) { return !is_awake(*entry.second); });
  }
  for (const std::string& key : gone) Erase(key);
  return gone;
}

bool Waiters::IsHopeless(const Waiter& waiter) const {
  if (!waiter.is_hopeless || waiter.judged_at != ledger_.node_revision()) return false;
  // A new node may be on its way for the pod, so it must go on counting against its queue's limit.
  return !objects_.queues().IsLimited(waiter.pod->batch.queue);
}

}  // namespace berth
