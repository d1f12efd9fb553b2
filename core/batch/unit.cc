#include "core/batch/unit.h"

#include <algorithm>
#include <utility>

#include "core/batch/cost_estimator.h"
#include "core/batch/queue_rules.h"
#include "core/fit/cluster_rules.h"

namespace berth {

Amounts CostOf(const Unit& unit, const CycleContext& context, bool typical) {
  Amounts wanted = context.queues.None();
  Amounts shared = context.queues.None();
  CostEstimator estimator(context.queues, context.ledger);
  for (const Member* member : MissingMembers(unit.missing).TakeFrom(unit.candidates)) {
    const Pod& pod = *member->pod;
    const Amounts cost =
        context.queues.Measure(typical ? estimator.Typical(pod) : estimator.Least(pod));
    // At the least, members with a selector all share the same closed cards.
    const bool may_share = !typical && pod.request->HasSharingSelector();
    for (size_t r = 0; r < cost.size(); ++r) {
      if (may_share && context.queues.resources()[r]->IsOfCards()) {
        shared[r] = std::max(shared[r], cost[r]);
      } else {
        wanted[r] += cost[r];
      }
    }
  }
  std::ranges::transform(wanted, shared, wanted.begin(),
                         [](double a, double b) { return std::max(a, b); });
  return wanted;
}

std::optional<Queues::Excess> FindExcess(const Unit& unit, const CycleContext& context,
                                         absl::Span<const Amounts> counted, bool typical) {
  if (!unit.payer) return std::nullopt;
  return context.queues.FindExcess(*unit.payer, CostOf(unit, context, typical),
                                   Queues::Pods::kPending, context.ledger.queues(), counted);
}

bool CostDependsOnResidents(const Unit& unit, const CycleContext& context) {
  return std::ranges::any_of(unit.candidates, [&](const Member* member) {
    return CostDependsOnResidents(*member->pod, context.queues, context.ledger);
  });
}

size_t CountCombinations(const Unit& unit) {
  size_t most = 1;
  for (const Member* member : unit.candidates)
    most = std::max(most, FirstAlternatives(*member->pod->request).combinations());
  return most;
}

bool IsPlain(const Unit& unit, const Ledger& ledger) {
  return std::ranges::all_of(unit.candidates, [&](const Member* member) {
    return member->except_nodes == nullptr && ClusterRules(*member->pod, ledger).empty();
  });
}

absl::flat_hash_set<NodeId> FindDearNodes(const Unit& unit, const CycleContext& context) {
  const Ledger& ledger = context.ledger;
  if (!unit.payer || ledger.kinds().size() < 2 || FindExcess(unit, context)) return {};
  const std::vector<const Member*> members = MissingMembers(unit.missing).TakeFrom(unit.candidates);
  std::vector<Interned<DeviceKind>> dear;
  for (const Interned<DeviceKind>& kind : ledger.kinds()) {
    Footprint cost;
    for (const Member* member : members) cost.Add(Footprint::Estimate(*member->pod, {kind}));
    if (context.queues.FindExcess(*unit.payer, context.queues.Measure(cost), Queues::Pods::kPending,
                                  ledger.queues()))
      dear.push_back(kind);
  }

  absl::flat_hash_set<NodeId> nodes;
  const auto is_dear = [&](const Device& device) { return HasItsLike(dear, *device.kind); };
  for (NodeId node = 0; !dear.empty() && node < ledger.id_limit(); ++node) {
    const NodeInfo& info = ledger.info(node);
    if (info.present() && std::ranges::any_of(info.node().devices, is_dear)) nodes.insert(node);
  }
  return nodes;
}

void FindPayer(Unit& unit, const CycleContext& context) {
  // One protected member keeps the whole gang from being reclaimed.
  const Member* payer = *std::ranges::min_element(
      unit.candidates, {}, [](const Member* member) { return member->pod->batch.may_borrow; });
  unit.payer = context.queues.PayerFor(*payer->pod, context.ledger.queues());
  if (!unit.payer) return;
  std::vector<const Pod*> pods;
  pods.reserve(unit.candidates.size());
  for (const Member* member : unit.candidates) pods.push_back(member->pod.get());
  unit.payer->models = CostEstimator(context.queues, context.ledger).ModelsOf(pods);
  if (std::ssize(unit.candidates) <= unit.missing.count() || !FindExcess(unit, context)) return;
  Unit smallest = unit;
  std::ranges::reverse(smallest.candidates);
  SortHardestFirst(smallest.candidates, context.ledger.volumes());
  std::ranges::reverse(smallest.candidates);
  if (!FindExcess(smallest, context)) unit = std::move(smallest);
}

UnitSets::UnitSets(const Unit& unit, const Gang* gang, absl::Span<const AssignedPod> assigned_pods,
                   const Ledger& ledger)
    : first_choice(BuildPodSets(gang, unit.candidates, assigned_pods)),
      missing(unit.missing),
      is_greedy_exact(IsGreedyExact(first_choice, ledger)) {
  is_one_set = first_choice.IsChain() && !missing.has_sub_groups();
  if (is_one_set) return;
  std::vector<const Member*> chosen = missing.TakeFrom(unit.candidates);
  missing = MissingMembers(chosen.size());
  if (chosen.size() == unit.candidates.size()) return;
  SortHardestFirst(chosen, ledger.volumes());
  with_spares = std::exchange(first_choice, BuildPodSets(gang, std::move(chosen), assigned_pods));
}

}  // namespace berth
