#include "core/cluster/claim_keeper.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/batch/as_planned.h"
#include "core/cluster/vetoes.h"
#include "core/fit/node_rules.h"
#include "core/ledger/transaction.h"

namespace berth {
namespace {

using Stage = Claim::Stage;

// For a review, for victims to start leaving, and for a pinned pod to take its room.
constexpr absl::Duration kLongestStep = absl::Minutes(1);
// An offer that is not pinned keeps only the pod's turn, so little is lost with it.
constexpr absl::Duration kLongestLooseOffer = absl::Seconds(10);
// After this the claim is planned again, in case there is room elsewhere by then.
constexpr absl::Duration kLongestDeparture = absl::Minutes(5);

}  // namespace

void ClaimKeeper::Commit(Start start, absl::Time now, v1::WatchResponse& response) {
  Claim claim{.since = now,
              .gang = start.places.front().allocation.pod->batch.gang,
              .awaited = std::move(start.also_awaits)};
  v1::Proposal proposal;
  for (const std::shared_ptr<const Pod>& pod : claim.awaited) *proposal.add_leaving() = RefTo(*pod);
  for (const Victim& victim : start.victims) {
    const std::shared_ptr<const Pod>& pod = victim.place.allocation.pod;
    claim.awaited.push_back(pod);
    if (victim.was_leaving) {
      *proposal.add_leaving() = RefTo(*pod);
    } else {
      claim.evicted.push_back(pod);
      *proposal.add_evictions() = DescribeEviction(victim);
    }
  }
  claim.is_pinned = start.is_pinned || !claim.awaited.empty();
  for (const Placed& place : start.places) {
    // A pod that must wait for victims hears so now, and the rest when they may start.
    waiters_.at(place.allocation.pod->key).must_retry = !claim.is_pinned || !claim.awaited.empty();
    if (!claim.is_pinned) continue;
    v1::Placement& placement = *proposal.add_placements();
    *placement.mutable_pod() = RefTo(*place.allocation.pod);
    placement.set_node(ledger_.info(place.node).name());
  }
  if (claim.is_pinned) claim.stage = Stage::kProposed;
  const Claim& added = claims_.Add(std::move(claim), std::move(start.places));
  if (!added.is_pinned) return;
  proposal.set_id(added.id);
  *response.add_proposals() = std::move(proposal);
}

void ClaimKeeper::Defer(Start start) {
  Claim claim{.stage = Stage::kDeferred, .gang = start.places.front().allocation.pod->batch.gang};
  claims_.Add(std::move(claim), std::move(start.places));
}

// The pod is not announced, or a bind that keeps failing would skip its caller's backoff.
void ClaimKeeper::OfferAgain(Placed place, absl::Time now) {
  const std::shared_ptr<const Pod> pod = place.allocation.pod;
  waiters_.Add(pod, nullptr, now).was_sent = true;
  claims_.Add({.since = now, .gang = pod->batch.gang, .is_pinned = true}, {std::move(place)});
}

void ClaimKeeper::ProposeRelease(const Gang& gang, std::string_view reason, const Context& context,
                                 v1::WatchResponse& response) {
  for (const KnownPod* member : pods_.MembersOf(gang.key)) GiveUp(member->pod->key);
  Claim claim{.stage = Stage::kProposed, .since = context.now, .gang = gang.key};
  v1::Proposal& proposal = *response.add_proposals();
  for (const Holder& holder : context.roster.Staying(gang)) {
    if (!holder.pod->bound) continue;
    claim.evicted.push_back(ledger_.info(holder.node).allocations().at(holder.pod).pod);
    *proposal.add_evictions() =
        DescribeEviction(*holder.pod, v1::Eviction::RULE_GANG_TIMEOUT, reason);
  }
  claim.awaited = claim.evicted;
  proposal.set_id(claims_.Add(std::move(claim), {}).id);
}

bool ClaimKeeper::IsTerminating(const Pod& awaited) const {
  return pods_.Find(awaited.key)->pod->terminating;
}

// Forgets the pods that have gone. Returns whether the rest will, and the nodes still take the
// claim.
bool ClaimKeeper::Stands(Claim& claim) const {
  claims_.StopAwaiting(claim, [&](const Pod& pod) {
    const KnownPod* known = pods_.Find(pod.key);
    return known == nullptr || !known->bound() || !SameUid(known->pod->uid, pod.uid);
  });
  // One may have been the victim of another plan, which has been dropped since.
  const bool all_will_go = std::ranges::all_of(claim.awaited, [&](const auto& pod) {
    return claims_.condemned().contains(pod->key) || IsTerminating(*pod);
  });
  return all_will_go && std::ranges::all_of(claim.places, [&](const auto& entry) {
           const auto& [node, allocation] = entry.second;
           return NodeAdmits(*allocation.pod->request, ledger_.info(node), nullptr);
         });
}

bool ClaimKeeper::Review(const v1::ReviewRequest& request, absl::Time now) {
  Claim* claim = claims_.Find(request.proposal_id());
  if (claim == nullptr || claim->stage == Stage::kDeferred) return false;
  if (claim->stage != Stage::kProposed) return true;
  // Evictions follow at once, so what has changed since the round must not wait for the next.
  const bool is_wanted = std::ranges::all_of(claim->places, [&](const auto& entry) {
    return waiters_.Refresh(waiters_.at(entry.first), now);
  });
  if (request.vetoes().empty() && is_wanted && Stands(*claim)) {
    claim->stage = Stage::kAwaitingVictims;
    claim->since = now;
    return true;
  }
  ApplyVetoes(request, *claim, ledger_, waiters_, now);
  claims_.Drop(claim->id);
  return false;
}

// Each pod is tried beside the others' stand-ins, as it will be when it comes.
bool ClaimKeeper::Fits(const Claim& claim, bool only_as_planned) const {
  Transaction transaction(ledger_);
  for (const auto& [key, planned] : claim.places) {
    std::optional<Placed> place = room_.Open(claim, waiters_.at(key).pod, transaction).place;
    if (!place || (only_as_planned && !KeepsToPlan(place->allocation, planned.allocation)))
      return false;
    transaction.Add(place->node, std::move(place->allocation));
  }
  return true;
}

// Returns whether the claim still stands.
bool ClaimKeeper::Advance(Claim& claim,
                          const absl::flat_hash_set<std::string_view>& awaited_by_earlier,
                          absl::Time now) {
  const absl::Duration age = now - claim.since;
  if (claim.stage == Stage::kOffered) {
    if (age <= (claim.is_pinned ? kLongestStep : kLongestLooseOffer)) return true;
    // Their caller has stopped asking, so offering again would only keep the room from others.
    for (const auto& [key, place] : claim.places) waiters_.Erase(key);
    return false;
  }
  if (claim.stage == Stage::kDeferred || !Stands(claim)) return false;
  if (claim.stage == Stage::kProposed) return age <= kLongestStep;

  // A claim is planned on top of the earlier ones, so it awaits their victims too, often
  // needlessly.
  const bool own_have_gone = std::ranges::all_of(
      claim.awaited, [&](const auto& pod) { return awaited_by_earlier.contains(pod->key); });
  if (!own_have_gone || claim.places.empty() || !Fits(claim, !claim.awaited.empty())) {
    const bool all_are_leaving =
        std::ranges::all_of(claim.awaited, [&](const auto& pod) { return IsTerminating(*pod); });
    return !claim.awaited.empty() && age <= (all_are_leaving ? kLongestDeparture : kLongestStep);
  }
  claims_.Offer(claim, now);
  for (const auto& [key, place] : claim.places) waiters_.at(key).must_retry = true;
  return true;
}

void ClaimKeeper::AdvanceAll(absl::Time now) {
  std::vector<uint64_t> lapsed;
  absl::flat_hash_set<std::string_view> awaited;
  for (auto& [id, claim] : claims_.all()) {
    if (Advance(claim, awaited, now)) {
      for (const std::shared_ptr<const Pod>& pod : claim.awaited) awaited.insert(pod->key);
    } else {
      lapsed.push_back(id);
    }
  }
  for (const uint64_t id : lapsed) claims_.Drop(id);
}

void ClaimKeeper::RepeatOffer(Waiter& waiter, absl::Time now) {
  const std::string& key = waiter.pod->key;
  const Claim* claim = claims_.OfPod(key);
  if (claim == nullptr || claim->stage != Stage::kOffered) return;
  if (waiter.AsMember().RulesOut(ledger_.info(claim->places.at(key).node))) {
    waiter.must_retry = false;
  } else {
    // The call may only have crossed the offer on its way.
    Transaction transaction(ledger_);
    waiter.must_retry = room_.Open(*claim, waiter.pod, transaction).place.has_value();
  }
  if (waiter.must_retry) return;
  if (claim->is_pinned) waiter.KeepExceptions(now);
  GiveUp(key);
}

bool ClaimKeeper::DropIfShort(const Claim& claim, const Gang& gang, absl::Time now) {
  Shortfall shortfall(gang);
  bool all_wait = true;
  for (const auto& [key, place] : claim.places) {
    all_wait &= waiters_.Refresh(waiters_.at(key), now);
    shortfall.Count(*place.allocation.pod, 1);
  }
  if (all_wait && shortfall.missing() <= 0 && Fits(claim, false)) return false;
  // A round would count the gang's other claims, and make this one again at once.
  std::vector<uint64_t> dropped;
  for (const auto& [id, other] : claims_.all()) {
    if (id == claim.id || (other.gang == gang.key && !other.places.empty())) dropped.push_back(id);
  }
  for (const uint64_t id : dropped) claims_.Drop(id);
  return true;
}

void ClaimKeeper::Take(const std::string& key) {
  if (Claim* claim = claims_.OfPod(key)) {
    claim->is_partly_taken = true;
    claims_.DropPod(key);
  }
}

// Until one member has started, a gang that loses a place must lose them all.
void ClaimKeeper::GiveUp(const std::string& key) {
  const Claim* claim = claims_.OfPod(key);
  if (claim == nullptr) return;
  if (claim->is_partly_taken) {
    claims_.DropPod(key);
  } else {
    claims_.Drop(claim->id);
  }
}

}  // namespace berth
