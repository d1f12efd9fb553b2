// The part of `PreemptionState` that counts what queues have borrowed and can give back.

#include <algorithm>
#include <optional>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/batch/preemption_state.h"
#include "core/ledger/allocation.h"
#include "core/ledger/footprint.h"

namespace berth {
namespace {

// If the pod shares claims, `charged` becomes a copy that pays for those that are not in `seen`
// yet. Returns whether any was.
bool ChargeNewClaims(const Allocation& allocation, absl::flat_hash_set<std::string_view>& seen,
                     std::optional<Allocation>& charged) {
  if (std::ranges::all_of(allocation.pod->claims, &PodClaim::is_own)) return false;
  bool any_was_seen = false;
  for (ClaimUse& use : charged.emplace(allocation).claims) {
    use.pays = use.claim->key.empty() || seen.insert(use.claim->key).second;
    any_was_seen |= !use.pays;
  }
  return any_was_seen;
}

// A pod that pays for none of its devices runs on what the payer's queue has, or has borrowed.
std::string_view QueueOfDevices(const Allocation& allocation, const ClaimIndex& claims) {
  const Pod& pod = *allocation.pod;
  if (allocation.claims.empty() || !pod.request->limits().empty() ||
      std::ranges::any_of(allocation.claims, &ClaimUse::pays))
    return pod.batch.queue;
  return claims.PayerOf(*allocation.claims.front().claim).value().occupant.queue();
}

bool TakesFromBorrower(v1::Eviction::Rule rule) {
  return rule == v1::Eviction::RULE_RECLAIM || rule == v1::Eviction::RULE_BALANCE;
}

// Whether the siblings that give way to a borrower keep as large a share as its queue will have.
bool StayAbove(const Preemptor& preemptor, const absl::flat_hash_map<QueueId, Amounts>& taken,
               const Queues& queues, const Shares& shares) {
  return preemptor.balances_at == 0 || std::ranges::all_of(taken, [&](const auto& entry) {
           return queues[entry.first].parent != preemptor.scope ||
                  (queues[entry.first].spec.priority <= queues[preemptor.queue].spec.priority &&
                   shares.ShareWith(entry.first, entry.second, -1) >= preemptor.balances_at);
         });
}

bool FollowsItsGang(absl::Span<const AssignedPod> victims, size_t position, size_t chosen) {
  const std::string& gang = victims[position].pod->batch.gang;
  const auto is_member = [&](const AssignedPod& other) { return other.pod->batch.gang == gang; };
  return position >= chosen || (!gang.empty() && victims.size() > chosen &&
                                std::ranges::any_of(victims.first(position), is_member));
}

}  // namespace

Amounts PreemptionState::CostToQueue(const AssignedPod& assigned_pod) const {
  const NodeInfo& info = context_.ledger.info(assigned_pod.node);
  return context_.queues.Measure(Footprint::Of(info.allocations().at(assigned_pod.pod), info));
}

// What the queue stops paying for closed cards of the node, once `gone` and all that are leaving
// have left.
Amounts PreemptionState::Reopened(const std::string& queue, NodeId node,
                                  absl::Span<const AssignedPod> gone) const {
  const NodeInfo& info = context_.ledger.info(node);
  const auto is_own = [&](const Occupant& occupant) { return occupant.queue() == queue; };
  const auto stays = [&](const Occupant& occupant) {
    const Pod& pod = *occupant.pod;
    return is_own(occupant) && !IsLeavingNode(pod) &&
           std::ranges::count(gone, &pod, &AssignedPod::pod) == 0;
  };
  Footprint cost = Footprint::OfClosedCards(info, is_own);
  cost.Add(Footprint::OfClosedCards(info, stays), -1);
  return context_.queues.Measure(cost);
}

void PreemptionState::NotePlanned(const Placement& place) {
  const Pod& pod = *place.allocation.pod;
  if (!pod.batch.gang.empty()) starting_.insert(pod.batch.gang);
  const auto queue = shares_.has_borrowers() ? context_.queues.Find(pod.batch.queue) : std::nullopt;
  if (queue) context_.queues.AddUpTheTree(*queue, CostToQueue({&pod, place.node}), planned_);
}

void PreemptionState::CountLeavingAndNominated() {
  const Queues& queues = context_.queues;
  leaving_.assign(queues.all().size(), queues.None());
  for (NodeId node = 0; node < context_.ledger.id_limit(); ++node) {
    const NodeInfo& info = context_.ledger.info(node);
    absl::flat_hash_set<QueueId> seen;
    for (const auto& [pod, allocation] : info.allocations()) {
      // A deleted node's pods are about to be deleted too.
      const bool is_leaving = IsLeavingNode(*pod) || !info.present();
      const auto own = is_leaving ? queues.Find(pod->batch.queue) : std::nullopt;
      if (!own) continue;
      queues.AddUpTheTree(*own, CostToQueue({pod, node}), leaving_);
      if (!info.closing_pods().empty() && seen.insert(*own).second)
        queues.AddUpTheTree(*own, Reopened(pod->batch.queue, node, {}), leaving_);
    }
    for (const Allocation& reserved : info.reservations()) {
      const auto own = queues.Find(reserved.pod->batch.queue);
      if (own && reserved.kind != AllocationKind::kStarving)
        queues.AddUpTheTree(*own, queues.Measure(Footprint::Of(reserved, info)), leaving_);
    }
  }
}

// What counts against the queue's limits, and yet is not borrowed.
Amounts PreemptionState::NotHeldBy(QueueId queue) {
  if (leaving_.empty()) CountLeavingAndNominated();
  Amounts amounts = leaving_[queue];
  if (!planned_.empty()) AddTo(amounts, planned_[queue]);
  return amounts;
}

// A queue must be above what it deserves before each pod is taken, and may end below. The rest of a
// gang, which follows the first `chosen` victims, goes with them.
bool PreemptionState::QueuesCanGiveBack(const Preemptor& preemptor,
                                        absl::Span<const AssignedPod> victims, size_t chosen) {
  const Queues& queues = context_.queues;
  absl::flat_hash_map<QueueId, Amounts> taken;
  absl::flat_hash_set<std::string_view> claims;
  for (size_t i = 0; i < victims.size(); ++i) {
    const Pod& pod = *victims[i].pod;
    if (!TakesFromBorrower(RuleFor(preemptor, pod)) || context_.lister.IsLeaving(pod)) continue;
    // Whichever pod pays for a shared claim, it counts as given back with the first to go.
    const NodeInfo& info = context_.ledger.info(victims[i].node);
    std::optional<Allocation> sharer;
    const Allocation& allocation = info.allocations().at(&pod);
    const bool follows = ChargeNewClaims(allocation, claims, sharer);
    const std::optional<QueueId> leaf =
        queues.Find(QueueOfDevices(allocation, context_.ledger.claims()));
    if (leaf.value_or(preemptor.queue) == preemptor.queue) return false;
    const Amounts cost = queues.Measure(Footprint::Of(sharer ? *sharer : allocation, info));
    Amounts freed = cost;
    if (const NodeId node = victims[i].node; !info.closing_pods().empty()) {
      // The rest of a closed card is given back with the last pod that closes it.
      AddTo(freed, Reopened(pod.batch.queue, node, victims.first(i + 1)));
      AddTo(freed, Reopened(pod.batch.queue, node, victims.first(i)), -1);
    }
    const bool goes_with_gang = follows || FollowsItsGang(victims, i, chosen);
    Amounts borrowed = preemptor.wanted;
    // Each queue on the way up to the one that it shares with the preemptor must have borrowed.
    for (QueueId queue = *leaf; !queues.IsWithin(preemptor.queue, queue);
         queue = queues[queue].parent) {
      Amounts& so_far = taken[queue];
      if (so_far.empty()) so_far = NotHeldBy(queue);
      if (goes_with_gang ? !shares_.MayLoseCards(queue, NotHeldBy(queue), cost)
                         : !shares_.HasBorrowed(queue, so_far, cost, borrowed)) {
        return false;
      }
      if (!shares_.KeepsGuarantee(queue, so_far, freed)) return false;
      AddTo(so_far, freed);
    }
  }
  return StayAbove(preemptor, taken, queues, shares_);
}

std::optional<Queues::Excess> PreemptionState::FindUnsettled(const Preemptor& preemptor) const {
  if (!preemptor.must_settle) return std::nullopt;
  return shares_.FindUnsettled(preemptor.queue, preemptor.scope, preemptor.wanted);
}

bool PreemptionState::BorrowsCards(const Preemptor& preemptor, const Footprint& cost,
                                   bool is_added) const {
  Amounts cards = context_.queues.Measure(cost);
  for (size_t r = 0; r < cards.size(); ++r) {
    if (!context_.queues.resources()[r]->CountsCards()) cards[r] = 0;
  }
  return shares_.FindUnsettled(preemptor.queue, preemptor.scope, cards, is_added).has_value();
}

}  // namespace berth
