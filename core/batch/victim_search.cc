#include "core/batch/victim_search.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <tuple>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/fit/device_match.h"
#include "core/model/pod.h"

namespace berth {
namespace {

// A large pool may have thousands, of which the cheapest will do.
constexpr size_t kMaxClaimsPerRequest = 256;

// One run of a `RemovalSearch`.
struct Backtracker {
  bool Fits() const { return search.filter.CheckRoom(copy, nullptr, gone) != nullptr; }

  bool IsHere(const Allocation& candidate) const {
    return candidate.claims.empty() || real.allocations().contains(candidate.pod.get());
  }
  void TakeOff(const Allocation& candidate) {
    if (!IsHere(candidate)) {
      copy.CountClaims(candidate, -1);
      return;
    }
    copy.Remove(candidate.occupant());
    gone.push_back(candidate.occupant());
  }
  void PutBack(const Allocation& candidate) {
    if (!IsHere(candidate)) {
      copy.CountClaims(candidate, 1);
      return;
    }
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
  const NodeInfo& real;
  NodeInfo copy = real;
  std::vector<Occupant> gone;
  const Allocation* needed = nullptr;
  std::vector<size_t> removed;
  RemovalSearch::Result result;
};

// The pods of each claim that has a device which the request could use, the cheapest claim first.
std::vector<std::vector<AssignedPod>> ListHolders(const DeviceRequest& request,
                                                  const NodeInfo& info, const Ledger& ledger,
                                                  PreemptionState& preemption,
                                                  const Preemptor& preemptor) {
  const DeviceMatch match(request, ledger);
  absl::btree_map<std::pair<EvictionCost, std::string_view>, std::vector<AssignedPod>> by_cost;
  for (size_t i = 0; i < info.node().pools.size(); ++i) {
    for (const PoolUse::Holder& holder : info.pool_use(i).holders()) {
      if (holder.reserved > 0 || !match.MatchesAny(*holder.claim, info.node())) continue;
      std::vector<AssignedPod> pods;
      for (const auto& [node, occupant] : ledger.claims().UsersOf(*holder.claim))
        pods.push_back({occupant.pod, node});
      const auto cost = pods.empty() ? std::nullopt : preemption.CostOf(preemptor, pods);
      if (cost) by_cost[{*cost, holder.claim->key}] = std::move(pods);
    }
  }
  const auto cheapest = std::views::values(by_cost) | std::views::take(kMaxClaimsPerRequest);
  std::vector<std::vector<AssignedPod>> holders;
  std::ranges::move(cheapest, std::back_inserter(holders));
  return holders;
}

// Those of `pods` that may each be evicted, the most costly first. Among equals the oldest is
// first, as it has the most work to lose.
std::vector<AssignedPod> ListCandidates(absl::Span<const AssignedPod> pods,
                                        PreemptionState& preemption, const Preemptor& preemptor) {
  std::vector<std::pair<EvictionCost, AssignedPod>> priced;
  for (const AssignedPod& alone : pods) {
    if (!preemption.MayEvict(preemptor, *alone.pod)) continue;
    if (const auto cost = preemption.CostOf(preemptor, {alone})) priced.emplace_back(*cost, alone);
  }
  std::ranges::sort(priced, [](const auto& a, const auto& b) {
    const Pod& first = *a.second.pod;
    const Pod& second = *b.second.pod;
    return std::tie(b.first, first.created, first.key) <
           std::tie(a.first, second.created, second.key);
  });
  const auto candidates = std::views::values(priced);
  return {candidates.begin(), candidates.end()};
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
                                         const NodeInfo& info, EvictionCost least, bool elsewhere) {
  const NodeId node = info.id();
  std::vector<AssignedPod> pods;
  for (const auto& [pod, allocation] : info.allocations()) pods.push_back({pod, node});
  absl::flat_hash_set<const Pod*> seen;
  const auto add_holders = [&](const DeviceRequest& request) {
    for (const auto& users : ListHolders(request, info, context.ledger, preemption, preemptor)) {
      std::ranges::copy_if(users, std::back_inserter(pods), [&](const AssignedPod& user) {
        return user.node != node && seen.insert(user.pod).second;
      });
    }
  };
  if (elsewhere) ForEachRequest(*filter.pod().request, add_holders);
  pods = ListCandidates(pods, preemption, preemptor);
  std::vector<const Allocation*> candidates;
  candidates.reserve(pods.size());
  for (const auto& [pod, place] : pods)
    candidates.push_back(&context.ledger.info(place).allocations().at(pod));
  std::optional<VictimSet> best;
  // The last set that `may_remove` allowed, which is the one that `found` gets next.
  VictimSet latest{.node = node};
  const auto may_remove = [&](RemovalSearch::Set set) {
    latest.chosen.clear();
    for (const size_t position : set) latest.chosen.push_back(pods[position]);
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
