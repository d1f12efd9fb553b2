#include "core/batch/victim_search.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <tuple>
#include <utility>

#include "core/model/pod.h"

namespace berth {
namespace {

// One run of a `RemovalSearch`.
struct Backtracker {
  bool Fits() const { return search.filter.CheckRoom(copy, nullptr, gone) != nullptr; }

  void TakeOff(const Allocation& candidate) {
    copy.Remove(candidate.occupant());
    gone.push_back(candidate.occupant());
  }
  void PutBack(const Allocation& candidate) {
    copy.Add(candidate);
    std::erase(gone, candidate.occupant());
  }

  // Takes off every candidate but one that the pod cannot do without, for its affinity.
  bool Start() {
    for (const Allocation* candidate : search.candidates) TakeOff(*candidate);
    if (Fits()) return true;
    return std::ranges::any_of(search.candidates, [&](const Allocation* candidate) {
      if (!search.filter.rules().MayNeed(*candidate->pod)) return false;
      PutBack(*candidate);
      needed = candidate;
      if (Fits()) return true;
      TakeOff(*candidate);
      return false;
    });
  }

  // Requires that the pod fits with `removed` and the candidates from `next` on taken off the copy.
  // Returns whether to stop.
  bool Decide(size_t next) {
    if (next == search.candidates.size()) return search.found(removed);
    result.ran_out_of_steps = ++result.steps > search.max_steps + std::ssize(search.candidates);
    if (result.ran_out_of_steps) return true;

    const Allocation& candidate = *search.candidates[next];
    if (&candidate == needed) return Decide(next + 1);
    PutBack(candidate);
    if (Fits() && Decide(next + 1)) return true;
    TakeOff(candidate);
    removed.push_back(next);
    if (search.may_remove(removed) && Decide(next + 1)) return true;
    removed.pop_back();
    return false;
  }

  const RemovalSearch& search;
  NodeInfo copy;
  std::vector<Occupant> gone;
  const Allocation* needed = nullptr;
  std::vector<size_t> removed;
  RemovalSearch::Result result;
};

// The pods that may each be evicted, the most costly first. Among equals the oldest is first, as it
// has the most work to lose.
std::vector<const Allocation*> ListCandidates(const NodeInfo& info, PreemptionState& preemption,
                                              const Preemptor& preemptor) {
  std::vector<std::pair<EvictionCost, const Allocation*>> priced;
  for (const auto& [pod, allocation] : info.allocations()) {
    if (!preemption.MayEvict(preemptor, *pod)) continue;
    const AssignedPod alone{pod, info.id()};
    if (const auto cost = preemption.CostOf(preemptor, {alone}))
      priced.emplace_back(*cost, &allocation);
  }
  std::ranges::sort(priced, [](const auto& a, const auto& b) {
    const Pod& first = *a.second->pod;
    const Pod& second = *b.second->pod;
    return std::tie(b.first, first.created, first.key) <
           std::tie(a.first, second.created, second.key);
  });
  const auto allocations = std::views::values(priced);
  return {allocations.begin(), allocations.end()};
}

}  // namespace

RemovalSearch::Result RemovalSearch::Run(const NodeInfo& info) const {
  if (candidates.empty()) return {};
  Backtracker backtracker{*this, info};
  if (backtracker.Start()) backtracker.Decide(0);
  return backtracker.result;
}

std::optional<VictimSet> CheapestVictims(const CycleContext& context, PreemptionState& preemption,
                                         const Preemptor& preemptor, const NodeFilter& filter,
                                         NodeId node, EvictionCost least) {
  const NodeInfo& info = context.ledger.info(node);
  const std::vector<const Allocation*> candidates = ListCandidates(info, preemption, preemptor);
  std::optional<VictimSet> best;
  // The last set that `may_remove` allowed, which is the one that `found` gets next.
  VictimSet latest;
  const auto may_remove = [&](RemovalSearch::Set set) {
    latest.chosen.clear();
    for (const size_t position : set)
      latest.chosen.push_back({candidates[position]->pod.get(), node});
    const std::optional<EvictionCost> cost = preemption.CostOf(preemptor, latest.chosen);
    latest.cost = cost.value_or(EvictionCost());
    return cost && (!best || *cost < best->cost);
  };
  const auto found = [&](RemovalSearch::Set /*set*/) {
    best = latest;
    // The first sets have the youngest pods, so a search for younger ones is not worth its time.
    least.age = best->cost.age;
    return best->cost <= least;
  };
  RemovalSearch{filter, candidates, kMaxVictimSteps, may_remove, found}.Run(info);
  return best;
}

}  // namespace berth
