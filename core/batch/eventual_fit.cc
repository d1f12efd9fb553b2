#include "core/batch/eventual_fit.h"

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/batch/job.h"
#include "core/batch/spread_counts.h"
#include "core/fit/card_policy.h"
#include "core/ledger/allocation.h"
#include "core/ledger/ledger.h"
#include "core/ledger/quota_usage.h"
#include "core/model/batch.h"
#include "core/model/card_demand.h"
#include "core/model/node_rules.h"
#include "core/model/pod.h"
#include "core/model/request.h"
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

// Fills each node in turn, as it would be with only the pods that stay.
std::optional<std::vector<Placement>> PlaceOnCopies(const CycleContext& context, const Unit& unit,
                                                    const std::vector<NodeId>& nodes,
                                                    absl::FunctionRef<bool(const Pod&)> stays) {
  QuotaUsage quota = QuotaWithOnlyItsGang(context, *unit.preemptor.pod);
  MissingMembers missing = unit.missing;
  std::vector<const Member*> left = unit.candidates;
  std::vector<Placement> places;
  SpreadCounts spread_counts(context.ledger);
  for (const NodeId node : nodes) {
    const NodeInfo& real = context.ledger.info(node);
    // On the emptied copy, it prefers the cards that are really the freest.
    const RankCardsBy policy([&](const NodeInfo&, const CardDemand&, const Candidate& card) {
      const DeviceLoad& device = real.load().devices[card.device];
      return -static_cast<int64_t>(kMillisPerCard * device.kind->FractionTaken(device.used()));
    });
    std::optional<NodeInfo> copy;
    const Request* unfit = nullptr;
    std::erase_if(left, [&](const Member* member) {
      const Pod& pod = *member->pod;
      if (pod.request.get() == unfit || missing.count() <= 0 || !missing.Needs(pod) ||
          member->RulesOut(real) || !spread_counts.At(*member, node)) {
        return false;
      }
      std::optional<Placement> place;
      // Copying the node is slow, so do it only once the node admits a pod.
      if (NodeAdmits(*pod.request, real, nullptr)) {
        if (!copy) copy = CopyWithOnly(real, stays);
        place =
            NodeFilter(context.settings, quota.Left(pod), pod, policy).Place(member->pod, *copy);
      }
      if (!place) {
        unfit = pod.request.get();
        return false;
      }
      places.emplace_back(*std::move(place)).allocation.kind = AllocationKind::kStarving;
      quota.CountClosedCards(*copy, -1);
      copy->Add(places.back().allocation);
      quota.CountClosedCards(*copy, 1);
      quota.Count(places.back().allocation, 1);
      spread_counts.Add(*member, node);
      missing.Count(pod, 1);
      return true;
    });
    if (missing.count() <= 0) return places;
  }
  return std::nullopt;
}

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
  absl::Time last_due = context.now;
  for (const Placement& place : places) {
    if (!nodes.empty() && nodes.back() == place.node) continue;
    nodes.push_back(place.node);
    for (const auto& [pod, allocation] : context.ledger.info(place.node).allocations()) {
      if (pod->batch.due != absl::InfiniteFuture()) last_due = std::max(last_due, pod->batch.due);
    }
  }
  const auto has_no_limit = [](const Pod& pod) { return !pod.batch.max_runtime; };
  return PlaceOnCopies(context, unit, nodes, has_no_limit) ? last_due : absl::InfiniteFuture();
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
    std::optional<std::vector<Placement>> places = PlaceOnCopies(context, unit, nodes, stays);
    if (!places) continue;
    const absl::Time free_by = FreeBy(context, unit, *places);
    return EventualFit{*std::move(places), free_by};
  }
  return std::nullopt;
}

}  // namespace berth
