#include "core/batch/gang_search.h"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace berth {
namespace {

using Misfit = NodeCopies::Misfit;

bool FailsToo(const Member& member, const Member& unfit, Misfit misfit) {
  const Pod& pod = *member.pod;
  if (misfit == Misfit::kThisPod)
    return AreAlike(pod, *unfit.pod) && member.except_nodes == unfit.except_nodes;
  return pod.request == unfit.pod->request &&
         (misfit == Misfit::kShape || pod.shared_constraints == unfit.pod->shared_constraints);
}

void FillNode(NodeId node, std::vector<const Member*>& left, MissingMembers& missing,
              NodeCopies& copies) {
  const Member* unfit = nullptr;
  Misfit misfit = Misfit::kNone;
  std::erase_if(left, [&](const Member* member) {
    if ((unfit != nullptr && FailsToo(*member, *unfit, misfit)) || missing.count() <= 0 ||
        !missing.Needs(*member->pod)) {
      return false;
    }
    misfit = copies.Place(*member, node);
    unfit = misfit == Misfit::kNone ? nullptr : member;
    if (unfit == nullptr) missing.Count(*member->pod, 1);
    return unfit == nullptr;
  });
}

bool FillNodes(std::vector<const Member*> left, MissingMembers missing,
               const std::vector<NodeId>& nodes, NodeCopies& copies) {
  for (bool goes_on = true; goes_on;) {
    const size_t before = left.size();
    for (const NodeId node : nodes) {
      FillNode(node, left, missing, copies);
      if (missing.count() <= 0) return true;
    }
    goes_on = left.size() < before && OrderMatters(left);
  }
  return false;
}

// Puts each set in the first domain that holds it, and tries those with the earliest nodes first.
bool FillDomains(const PodSet& set, const MissingMembers& missing, const std::vector<NodeId>& nodes,
                 Topology& topology, NodeCopies& copies) {
  const auto fill = [&](const std::vector<NodeId>& within) {
    if (set.parts.empty()) return FillNodes(set.members, missing, within, copies);
    return std::ranges::all_of(set.parts, [&](const PodSet& part) {
      return FillDomains(part,
                         set.parts.size() == 1 ? missing : MissingMembers(part.members.size()),
                         within, topology, copies);
    });
  };
  if (set.topology == nullptr || !set.topology->required) return fill(nodes);
  absl::flat_hash_map<NodeId, int32_t> ranks;
  for (const NodeId node : nodes) ranks.emplace(node, ranks.size());
  // For each domain, the mean rank of the nodes that the set may use there, and all their ranks.
  std::vector<std::pair<double, std::vector<int32_t>>> ranked;
  for (const Domain* domain : Widest(topology.LevelsFor(*set.topology, set.nodes))) {
    if (domain == nullptr) return fill(nodes);
    auto& [mean, within] = ranked.emplace_back();
    for (const NodeId node : *domain) {
      if (const auto rank = ranks.find(node); rank != ranks.end()) within.push_back(rank->second);
    }
    std::ranges::sort(within);
    const size_t counted = std::min(within.size(), set.members.size());
    for (size_t i = 0; i < counted; ++i) mean += 1.0 * within[i] / counted;
  }
  std::ranges::sort(ranked);
  const size_t before = copies.places().size();
  return std::ranges::any_of(ranked, [&](const auto& entry) {
    std::vector<NodeId> within;
    within.reserve(entry.second.size());
    for (const int32_t rank : entry.second) within.push_back(nodes[rank]);
    if (fill(within)) return true;
    copies.RollBackTo(before);
    return false;
  });
}

std::vector<Placement> OnlyNeeded(const Unit& unit, const std::vector<Placement>& places) {
  absl::flat_hash_map<const Pod*, const Placement*> by_pod;
  for (const Placement& place : places) by_pod[place.allocation.pod.get()] = &place;
  std::vector<const Member*> placed;
  std::ranges::copy_if(unit.candidates, std::back_inserter(placed),
                       [&](const Member* member) { return by_pod.contains(member->pod.get()); });
  std::vector<Placement> needed;
  for (const Member* member : MissingMembers(unit.missing).TakeFrom(placed))
    needed.push_back(*by_pod.at(member->pod.get()));
  return needed;
}

}  // namespace

GangFit SearchGang(const CycleContext& context, const Unit& unit, const UnitSets& sets,
                   const std::vector<NodeId>& nodes, NodeCopies copies) {
  const size_t combinations = CountCombinations(unit);
  for (size_t combination = 0; combination < combinations; ++combination) {
    copies.SetCombination(combination);
    if (FillDomains(sets.first_choice, sets.missing, nodes, context.topology, copies))
      return {Verdict::kFits, copies.places()};
    if (sets.is_greedy_exact) return {Verdict::kDoesNotFit};
    copies.RollBackTo(0);
  }
  copies.SetCombination(0);
  const Verdict verdict = SearchExactly(context, sets.all(), unit.missing, nodes, copies);
  if (verdict != Verdict::kFits) return {verdict};
  return {verdict, OnlyNeeded(unit, copies.places())};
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

}  // namespace berth
