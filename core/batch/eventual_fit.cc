#include "core/batch/eventual_fit.h"

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "core/batch/job.h"
#include "core/fit/card_policy.h"
#include "core/fit/cluster_rules.h"
#include "core/ledger/allocation.h"
#include "core/ledger/ledger.h"
#include "core/ledger/pod_index.h"
#include "core/ledger/quota_usage.h"
#include "core/model/batch.h"
#include "core/model/card_demand.h"
#include "core/model/node_rules.h"
#include "core/model/pod.h"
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

// Places a unit on copies of nodes, as they would be with only the pods that stay.
class FutureNodes {
 public:
  // What becomes of the pods on the nodes that the unit does not take.
  enum class Others : uint8_t { kStay, kLeave };

  FutureNodes(const CycleContext& context, const Unit& unit,
              absl::FunctionRef<bool(const Pod&)> stays, Others others)
      : context_(context),
        stays_(stays),
        others_(others),
        quota_(QuotaWithOnlyItsGang(context, *unit.preemptor.pod)),
        missing_(unit.missing),
        left_(unit.candidates),
        future_{others == Others::kStay ? context.ledger.pods() : PodIndex(),
                context.ledger.volumes()} {
    const Pod& first = *unit.preemptor.pod;
    if (first.batch.gang.empty() || others == Others::kStay) return;
    for (const auto& [member, node] : context.lister.GangOf(first).assigned_pods) {
      const NodeInfo& real = context.ledger.info(node);
      CopyOf(real);
      used_.insert(node);
    }
  }

  // Fills each node in turn.
  std::optional<std::vector<Placement>> Place(const std::vector<NodeId>& nodes) && {
    for (bool goes_on = true; goes_on;) {
      const size_t before = places_.size();
      for (const NodeId node : nodes) {
        Fill(context_.ledger.info(node));
        if (missing_.count() <= 0) return std::move(places_);
      }
      goes_on = places_.size() > before && OrderMatters(left_);
    }
    return std::nullopt;
  }

 private:
  // What a node refuses: the shape of a member, its constraints, or something of its own such as a
  // claim.
  enum class Misfit : uint8_t { kNone, kShape, kConstraints, kThisPod };

  // `sign` is 1 when the node is taken for the unit, and -1 when it is given up.
  void CountAsDrained(const NodeInfo& real, int sign) {
    real.ForEachOccupant([&](const Allocation& allocation) {
      if (stays_(*allocation.pod) == (others_ == Others::kLeave))
        future_.pods.Count(allocation, real.id(), others_ == Others::kLeave ? sign : -sign);
    });
  }

  NodeInfo& CopyOf(const NodeInfo& real) {
    if (const auto found = copies_.find(real.id()); found != copies_.end()) return found->second;
    CountAsDrained(real, 1);
    return copies_.emplace(real.id(), CopyWithOnly(real, stays_)).first->second;
  }

  Misfit PlaceOn(const Member& member, const NodeInfo& real) {
    const Pod& pod = *member.pod;
    // Copying the node is slow, so do it only once the node admits a pod.
    if (!NodeAdmits(*pod.request, real, nullptr)) return Misfit::kShape;
    NodeInfo& copy = CopyOf(real);
    // On the emptied copy, it prefers the cards that are really the freest.
    const RankCardsBy policy([&](const NodeInfo&, const CardDemand&, const Candidate& card) {
      const DeviceLoad& device = real.load().devices[card.device];
      return -static_cast<int64_t>(kMillisPerCard * device.kind->FractionTaken(device.used()));
    });
    std::optional<Placement> place =
        NodeFilter(context_.settings, quota_.Left(pod), ClusterRules(), pod, policy)
            .Place(member.pod, copy);
    if (!place) return context_.ledger.sharing_terms().empty() ? Misfit::kShape : Misfit::kThisPod;
    const ClusterRules rules(pod, context_.ledger, ClusterRules::Scope::kAll, &future_);
    if (!rules.why_not_ready().empty() || !rules.Admit(copy, nullptr)) return Misfit::kThisPod;
    if (!rules.Allow(copy, {}, nullptr)) return Misfit::kConstraints;
    future_.pods.Count(place->allocation, real.id(), 1);
    future_.volumes.Count(place->allocation, real, 1);
    place->allocation.kind = AllocationKind::kStarving;
    quota_.CountClosedCards(copy, -1);
    copy.Add(place->allocation);
    quota_.CountClosedCards(copy, 1);
    quota_.Count(place->allocation, 1);
    missing_.Count(pod, 1);
    places_.push_back(*std::move(place));
    used_.insert(real.id());
    return Misfit::kNone;
  }

  static bool FailsToo(const Pod& pod, const Pod& unfit, Misfit misfit) {
    if (misfit == Misfit::kThisPod) return AreAlike(pod, unfit);
    return pod.request == unfit.request &&
           (misfit == Misfit::kShape || pod.shared_constraints == unfit.shared_constraints);
  }

  void Fill(const NodeInfo& real) {
    const Pod* unfit = nullptr;
    Misfit misfit = Misfit::kNone;
    std::erase_if(left_, [&](const Member* member) {
      const Pod& pod = *member->pod;
      if ((unfit != nullptr && FailsToo(pod, *unfit, misfit)) || missing_.count() <= 0 ||
          !missing_.Needs(pod) || member->RulesOut(real))
        return false;
      misfit = PlaceOn(*member, real);
      unfit = misfit == Misfit::kNone ? nullptr : &pod;
      return unfit == nullptr;
    });
    if (!used_.contains(real.id()) && copies_.erase(real.id()) > 0) CountAsDrained(real, -1);
  }

  const CycleContext& context_;
  absl::FunctionRef<bool(const Pod&)> stays_;
  Others others_;
  QuotaUsage quota_;
  MissingMembers missing_;
  std::vector<const Member*> left_;
  std::vector<Placement> places_;
  ClusterRules::Future future_;
  absl::flat_hash_set<NodeId> used_;
  absl::flat_hash_map<NodeId, NodeInfo> copies_;
};

std::vector<NodeId> EmptiestFirst(const Ledger& ledger, const Domain* domain,
                                  const absl::flat_hash_set<NodeId>& taken) {
  std::vector<std::tuple<int32_t, int64_t, NodeId>> ranked;
  const auto add = [&](NodeId node) {
    const Headroom& room = ledger.headroom(node);
    if (!taken.contains(node)) ranked.emplace_back(-room.free_card_millis, -room.cpu_millis, node);
  };
  if (domain != nullptr) {
    std::ranges::for_each(*domain, add);
  } else {
    for (NodeId node = 0; node < ledger.id_limit(); ++node) add(node);
  }
  std::ranges::sort(ranked);
  std::vector<NodeId> nodes;
  nodes.reserve(ranked.size());
  for (const auto& rank : ranked) nodes.push_back(std::get<2>(rank));
  return nodes;
}

absl::Time FreeBy(const CycleContext& context, const Unit& unit,
                  const std::vector<Placement>& places) {
  std::vector<NodeId> nodes;
  absl::flat_hash_set<NodeId> seen;
  absl::Time last_due = context.now;
  for (const Placement& place : places) {
    if (!seen.insert(place.node).second) continue;
    nodes.push_back(place.node);
    for (const auto& [pod, allocation] : context.ledger.info(place.node).allocations()) {
      if (pod->batch.due != absl::InfiniteFuture()) last_due = std::max(last_due, pod->batch.due);
    }
  }
  const auto has_no_limit = [](const Pod& pod) { return !pod.batch.max_runtime; };
  return FutureNodes(context, unit, has_no_limit, FutureNodes::Others::kStay).Place(nodes)
             ? last_due
             : absl::InfiniteFuture();
}

std::optional<std::vector<Placement>> PlaceInFuture(const CycleContext& context, const Unit& unit,
                                                    const std::vector<const Domain*>& domains,
                                                    const absl::flat_hash_set<NodeId>& taken,
                                                    FutureNodes::Others others) {
  const Pod& first = *unit.preemptor.pod;
  const auto stays = [&](const Pod& pod) {
    return pod.batch.permanent || (!first.batch.gang.empty() && pod.batch.gang == first.batch.gang);
  };
  for (const Domain* domain : domains) {
    const std::vector<NodeId> nodes = EmptiestFirst(context.ledger, domain, taken);
    if (auto places = FutureNodes(context, unit, stays, others).Place(nodes)) return places;
  }
  return std::nullopt;
}

}  // namespace

std::optional<EventualFit> FindEventualFit(const CycleContext& context, const Unit& unit,
                                           const std::vector<const Domain*>& domains,
                                           const absl::flat_hash_set<NodeId>& taken) {
  std::optional<std::vector<Placement>> places =
      PlaceInFuture(context, unit, domains, taken, FutureNodes::Others::kStay);
  if (!places) return std::nullopt;
  const absl::Time free_by = FreeBy(context, unit, *places);
  return EventualFit{*std::move(places), free_by};
}

bool CouldEverFit(const CycleContext& context, const Unit& unit,
                  const std::vector<const Domain*>& domains) {
  return PlaceInFuture(context, unit, domains, {}, FutureNodes::Others::kLeave).has_value();
}

}  // namespace berth
