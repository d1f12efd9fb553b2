#include "core/batch/node_copies.h"

#include <algorithm>
#include <optional>

#include "core/placement/node_filter.h"

namespace berth {
namespace {

NodeInfo CopyWithOnly(const NodeInfo& real, absl::FunctionRef<bool(const Pod&)> stays) {
  NodeInfo copy(real.id(), real.name());
  copy.SetNode(real.node());
  real.ForEachOccupant([&](const Allocation& allocation) {
    if (stays(*allocation.pod)) copy.Add(allocation);
  });
  return copy;
}

// The quota of the pod's namespace, as it would be once all others there had left.
QuotaUsage QuotaWithOnlyItsGang(const CycleContext& context, const Pod& pod) {
  QuotaUsage quota;
  const auto& limits = context.ledger.quotas().limits();
  const auto limit = limits.find(pod.namespace_name());
  if (limit == limits.end()) return quota;
  quota.SetLimits(limit->first, limit->second);
  if (pod.batch.gang.empty()) return quota;
  for (const auto& [member, node] : context.lister.GangOf(pod).assigned_pods) {
    const auto& allocations = context.ledger.info(node).allocations();
    if (const auto found = allocations.find(member); found != allocations.end())
      quota.Count(found->second, 1);
  }
  return quota;
}

}  // namespace

NodeCopies::NodeCopies(const CycleContext& context, const Pod& member,
                       absl::FunctionRef<bool(const Pod&)> stays, Scope scope)
    : context_(context),
      stays_(stays),
      scope_(scope),
      quota_(scope == Scope::kNow ? context.ledger.quotas()
                                  : QuotaWithOnlyItsGang(context, member)),
      future_{scope == Scope::kOthersLeave ? PodIndex() : context.ledger.pods(),
              context.ledger.volumes()},
      claims_(context.ledger.claims()) {
  if (member.batch.gang.empty() || scope != Scope::kOthersLeave) return;
  for (const AssignedPod& other : context.lister.GangOf(member).assigned_pods)
    CountMember(CopyOf(other.node), 1);
}

NodeCopies::Copy& NodeCopies::CopyOf(NodeId node) {
  if (const auto found = copies_.find(node); found != copies_.end()) return found->second;
  const NodeInfo& real = context_.ledger.info(node);
  Copy copy{scope_ == Scope::kNow ? real : CopyWithOnly(real, stays_)};
  for (size_t i = 0; i < places_.size() && !real.node().pools.empty(); ++i) {
    const Allocation& placed = places_[i].allocation;
    if (placed.pod->ClaimsReachOtherNodes()) copy.info.CountClaims(placed, 1);
  }
  return copies_.emplace(node, std::move(copy)).first->second;
}

// A node counts as drained for as long as the job has a member on it.
void NodeCopies::CountMember(Copy& copy, int sign) {
  copy.members += sign;
  if (copy.members != (sign > 0 ? 1 : 0)) return;
  const bool others_leave = scope_ == Scope::kOthersLeave;
  context_.ledger.info(copy.info.id()).ForEachOccupant([&](const Allocation& allocation) {
    if (stays_(*allocation.pod) == others_leave)
      future_.pods.Count(allocation, copy.info.id(), others_leave ? sign : -sign);
  });
}

void NodeCopies::Count(const Placement& place, int sign) {
  // To each other, the members are assigned pods.
  Allocation seen = place.allocation;
  seen.kind = AllocationKind::kAssigned;
  future_.pods.Count(seen, place.node, sign);
  future_.volumes.Count(seen, context_.ledger.info(place.node), sign);
  NodeInfo& copy = CopyOf(place.node).info;
  quota_.CountClosedCards(copy, -1);
  if (sign > 0) {
    copy.Add(place.allocation);
  } else {
    copy.Remove(place.allocation.occupant());
  }
  quota_.CountClosedCards(copy, 1);
  quota_.Count(place.allocation, sign);

  for (const ClaimUse& use : place.allocation.claims)
    claims_.Count(use.claim, ClaimIndex::User{place.node, place.allocation.occupant()}, sign);
  if (!place.allocation.pod->ClaimsReachOtherNodes()) return;
  for (auto& [node, other] : copies_) {
    if (node != place.node) other.info.CountClaims(place.allocation, sign);
  }
}

NodeCopies::Misfit NodeCopies::Place(const Member& member, NodeId node, const Cards& cards) {
  const Pod& pod = *member.pod;
  const NodeInfo& real = context_.ledger.info(node);
  // Copying the node is slow, so do it only once the node admits a pod.
  if (!NodeAdmits(*pod.request, real, nullptr)) return Misfit::kShape;
  if (member.RulesOut(real)) return Misfit::kThisPod;
  Copy& copy = CopyOf(node);
  // Otherwise it prefers the cards that are really the freest, as they drain soonest.
  const RankCardsBy policy([&](const NodeInfo&, const CardDemand& demand, const Candidate& card) {
    const DeviceLoad& device = real.load().devices[card.device];
    const int64_t rank =
        std::ranges::count(cards, std::pair(demand.container, card.device)) > 0
            ? 1
            : -static_cast<int64_t>(kMillisPerCard * device.kind->FractionTaken(device.used()));
    // MIG's first slices have the most uses, so partitions fill a card from its end.
    return device.kind->is_dra() ? (rank * (1 << kMaxSlices)) + card.share.slices : rank;
  });
  std::optional<Placement> place =
      NodeFilter(context_.settings, quota_.Left(pod), ClusterRules(),
                 {&context_.ledger, claims_.JoinedBy(pod), nullptr, combination_}, pod, policy)
          .Place(member.pod, copy.info);
  const bool is_by_shape = context_.ledger.sharing_terms().empty() && !pod.ClaimsReachOtherNodes();
  if (!place) return is_by_shape ? Misfit::kShape : Misfit::kThisPod;

  CountMember(copy, 1);
  const Misfit misfit = [&] {
    const ClusterRules rules(pod, context_.ledger, ClusterRules::Scope::kAll, &future_);
    if (!rules.why_not_ready().empty() || !rules.Admit(copy.info, nullptr)) return Misfit::kThisPod;
    return rules.Allow(copy.info, {}, nullptr) ? Misfit::kNone : Misfit::kConstraints;
  }();
  if (misfit != Misfit::kNone) {
    CountMember(copy, -1);
    return misfit;
  }
  place->allocation.kind = AllocationKind::kStarving;
  Count(places_.emplace_back(*std::move(place)), 1);
  return Misfit::kNone;
}

void NodeCopies::RollBackTo(size_t count) {
  for (; places_.size() > count; places_.pop_back()) {
    Count(places_.back(), -1);
    CountMember(CopyOf(places_.back().node), -1);
  }
}

}  // namespace berth
