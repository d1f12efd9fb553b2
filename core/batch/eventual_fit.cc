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
  FutureNodes(const CycleContext& context, const Unit& unit,
              absl::FunctionRef<bool(const Pod&)> stays)
      : context_(context),
        stays_(stays),
        quota_(QuotaWithOnlyItsGang(context, *unit.preemptor.pod)),
        missing_(unit.missing),
        left_(unit.candidates) {
    const Pod& first = *unit.preemptor.pod;
    if (first.batch.gang.empty()) return;
    for (const auto& [member, node] : context.lister.GangOf(first).assigned_pods)
      CountThoseThatStay(node);
  }

  // Fills each node in turn.
  std::optional<std::vector<Placement>> Place(const std::vector<NodeId>& nodes) && {
    // A node that spread or affinity has ruled out may do once other members have their places.
    const bool order_matters = std::ranges::any_of(left_, [](const Member* member) {
      return !member->pod->constraints().spread.empty() ||
             !member->pod->constraints().affinity.empty();
    });
    for (bool goes_on = true; goes_on;) {
      const size_t before = places_.size();
      for (const NodeId node : nodes) {
        Fill(context_.ledger.info(node));
        if (missing_.count() <= 0) return std::move(places_);
      }
      goes_on = order_matters && places_.size() > before;
    }
    return std::nullopt;
  }

 private:
  void CountThoseThatStay(NodeId node) {
    if (!counted_.insert(node).second) return;
    context_.ledger.info(node).ForEachOccupant([&](const Allocation& allocation) {
      if (stays_(*allocation.pod)) pods_.Count(allocation, node, 1);
    });
  }

  NodeInfo& CopyOf(const NodeInfo& real) {
    CountThoseThatStay(real.id());
    const auto found = copies_.find(real.id());
    return found != copies_.end()
               ? found->second
               : copies_.emplace(real.id(), CopyWithOnly(real, stays_)).first->second;
  }

  bool PlaceOn(const Member& member, const NodeInfo& real) {
    const Pod& pod = *member.pod;
    // Copying the node is slow, so do it only once the node admits a pod.
    if (!NodeAdmits(*pod.request, real, nullptr)) return false;
    NodeInfo& copy = CopyOf(real);
    // On the emptied copy, it prefers the cards that are really the freest.
    const RankCardsBy policy([&](const NodeInfo&, const CardDemand&, const Candidate& card) {
      const DeviceLoad& device = real.load().devices[card.device];
      return -static_cast<int64_t>(kMillisPerCard * device.kind->FractionTaken(device.used()));
    });
    std::optional<Placement> place =
        NodeFilter(context_.settings, quota_.Left(pod),
                   ClusterRules(pod, context_.ledger, ClusterRules::Scope::kAll, &pods_), pod,
                   policy)
            .Place(member.pod, copy);
    if (!place) return false;

    pods_.Count(place->allocation, real.id(), 1);
    place->allocation.kind = AllocationKind::kStarving;
    quota_.CountClosedCards(copy, -1);
    copy.Add(place->allocation);
    quota_.CountClosedCards(copy, 1);
    quota_.Count(place->allocation, 1);
    missing_.Count(pod, 1);
    places_.push_back(*std::move(place));
    used_.insert(real.id());
    return true;
  }

  void Fill(const NodeInfo& real) {
    const Pod* unfit = nullptr;
    std::erase_if(left_, [&](const Member* member) {
      const Pod& pod = *member->pod;
      if ((unfit != nullptr && AreAlike(pod, *unfit)) || missing_.count() <= 0 ||
          !missing_.Needs(pod) || member->RulesOut(real))
        return false;
      if (PlaceOn(*member, real)) return true;
      unfit = &pod;
      return false;
    });
    if (!used_.contains(real.id())) copies_.erase(real.id());
  }

  const CycleContext& context_;
  absl::FunctionRef<bool(const Pod&)> stays_;
  QuotaUsage quota_;
  MissingMembers missing_;
  std::vector<const Member*> left_;
  std::vector<Placement> places_;
  // The members so far, and the pods that stay on the nodes of `counted_`.
  PodIndex pods_;
  absl::flat_hash_set<NodeId> counted_;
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
  return FutureNodes(context, unit, has_no_limit).Place(nodes) ? last_due : absl::InfiniteFuture();
}

}  // namespace

std::optional<EventualFit> FindEventualFit(const CycleContext& context, const Unit& unit,
                                           const std::vector<const Domain*>& domains,
                                           const absl::flat_hash_set<NodeId>& taken) {
  const Pod& first = *unit.preemptor.pod;
  const auto stays = [&](const Pod& pod) {
    return pod.batch.permanent || (!first.batch.gang.empty() && pod.batch.gang == first.batch.gang);
  };
  for (const Domain* domain : domains) {
    const std::vector<NodeId> nodes = EmptiestFirst(context.ledger, domain, taken);
    std::optional<std::vector<Placement>> places = FutureNodes(context, unit, stays).Place(nodes);
    if (!places) continue;
    const absl::Time free_by = FreeBy(context, unit, *places);
    return EventualFit{*std::move(places), free_by};
  }
  return std::nullopt;
}

}  // namespace berth
