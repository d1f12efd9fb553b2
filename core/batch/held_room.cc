#include "core/batch/held_room.h"

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/batch/crowding.h"
#include "core/fit/fitter.h"
#include "core/fit/node_rules.h"

namespace berth {
namespace {

// On an emptied copy of a node, prefers the cards that are really the freest.
class FreestNow final : public CardPolicy {
 public:
  explicit FreestNow(const NodeInfo& real) : real_(real) {}

  void Rank(const NodeInfo& /*info*/, const CardDemand& /*demand*/,
            absl::Span<Candidate> candidates) const override {
    for (Candidate& candidate : candidates) {
      const DeviceLoad& device = real_.load().devices[candidate.device];
      candidate.rank =
          -static_cast<int64_t>(kMillisPerCard * device.kind->FractionTaken(device.used()));
    }
  }

 private:
  const NodeInfo& real_;
};

std::shared_ptr<const Pod> StandInFor(const Pod& pod) {
  auto stand_in = std::make_shared<Pod>(pod);
  stand_in->reserved = true;
  // Held room is not in use, so it must not make its queue look like a borrower.
  stand_in->batch.queue.clear();
  return stand_in;
}

NodeInfo CopyWithOnly(const NodeInfo& real, absl::FunctionRef<bool(const Pod&)> stays) {
  NodeInfo copy(real.id(), real.name());
  copy.SetNode(real.node());
  for (const auto& [pod, allocation] : real.allocations()) {
    if (stays(*pod)) copy.Add(allocation);
  }
  return copy;
}

// The quota of the pod's namespace, as it would be once all others there had left.
QuotaUsage QuotaWithOnlyItsGang(const Context& context, const Pod& pod) {
  QuotaUsage quota;
  const auto& limits = context.ledger.quotas().limits();
  const auto limit = limits.find(pod.namespace_name());
  if (limit == limits.end()) return quota;
  quota.SetLimits(limit->first, limit->second);
  if (pod.batch.gang.empty()) return quota;
  for (const auto& [member, node] : context.roster.GangOf(pod).holders) {
    const auto& allocations = context.ledger.info(node).allocations();
    if (const auto held = allocations.find(member); held != allocations.end())
      quota.Count(held->second, 1);
  }
  return quota;
}

// Fills each node in turn, as it would be with only the pods that stay.
std::optional<std::vector<Placed>> SeatOnCopies(const Context& context, const Unit& unit,
                                                const std::vector<NodeId>& nodes,
                                                absl::FunctionRef<bool(const Pod&)> stays) {
  QuotaUsage quota = QuotaWithOnlyItsGang(context, *unit.claimant.pod);
  Shortfall shortfall = unit.shortfall;
  std::vector<const Member*> left = unit.candidates;
  std::vector<Placed> places;
  Crowding crowding(context.ledger);
  for (const NodeId node : nodes) {
    const NodeInfo& real = context.ledger.info(node);
    const FreestNow policy(real);
    std::optional<NodeInfo> copy;
    const Request* misfit = nullptr;
    std::erase_if(left, [&](const Member* member) {
      const Pod& pod = *member->pod;
      if (pod.request.get() == misfit || shortfall.missing() <= 0 || !shortfall.Needs(pod) ||
          member->RulesOut(real) || !crowding.At(*member, node)) {
        return false;
      }
      const Assignment* assignment = nullptr;
      const Quota quota_left = quota.Left(pod);
      Fitter fitter(context.settings, pod, quota_left, policy);
      if (NodeAdmits(*pod.request, real, nullptr)) {
        if (!copy) copy = CopyWithOnly(real, stays);
        assignment = fitter.Fit(*copy, nullptr);
      }
      if (assignment == nullptr) {
        misfit = pod.request.get();
        return false;
      }
      places.push_back({node, MakeAllocation(StandInFor(pod), *copy, *assignment)});
      quota.CountClosedCards(*copy, -1);
      copy->Add(places.back().allocation);
      quota.CountClosedCards(*copy, 1);
      quota.Count(places.back().allocation, 1);
      crowding.Add(*member, node);
      shortfall.Count(pod, 1);
      return true;
    });
    if (shortfall.missing() <= 0) return places;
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

absl::Time OpenUntil(const Context& context, const Unit& unit, const std::vector<Placed>& places) {
  std::vector<NodeId> nodes;
  absl::Time last_due = context.now;
  for (const Placed& place : places) {
    if (!nodes.empty() && nodes.back() == place.node) continue;
    nodes.push_back(place.node);
    for (const auto& [pod, allocation] : context.ledger.info(place.node).allocations()) {
      if (pod->batch.due != absl::InfiniteFuture()) last_due = std::max(last_due, pod->batch.due);
    }
  }
  const auto has_no_limit = [](const Pod& pod) { return !pod.batch.max_runtime; };
  return SeatOnCopies(context, unit, nodes, has_no_limit) ? last_due : absl::InfiniteFuture();
}

}  // namespace

std::optional<HeldRoom> PlanHeldRoom(const Context& context, const Unit& unit,
                                     const std::vector<const Domain*>& domains,
                                     const absl::flat_hash_set<NodeId>& taken) {
  const Pod& first = *unit.claimant.pod;
  const auto stays = [&](const Pod& pod) {
    return pod.batch.permanent || (!first.batch.gang.empty() && pod.batch.gang == first.batch.gang);
  };
  for (const Domain* domain : domains) {
    const std::vector<NodeId> nodes = EmptiestFirst(context.ledger, domain, taken);
    std::optional<std::vector<Placed>> places = SeatOnCopies(context, unit, nodes, stays);
    if (!places) continue;
    const absl::Time open_until = OpenUntil(context, unit, *places);
    return HeldRoom{*std::move(places), open_until};
  }
  return std::nullopt;
}

}  // namespace berth
