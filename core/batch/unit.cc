#include "core/batch/unit.h"

#include <algorithm>
#include <utility>

#include "core/batch/queue_rules.h"

namespace berth {

Amounts CostOf(const Unit& unit, const CycleContext& context, bool typical) {
  Amounts wanted = context.queues.None();
  Amounts shared = context.queues.None();
  for (const Member* member : MissingMembers(unit.missing).TakeFrom(unit.candidates)) {
    const Pod& pod = *member->pod;
    const Amounts cost = EstimateCost(pod, context.queues, context.ledger, typical);
    // At the least, members with a selector all share the same closed cards.
    const bool may_share = !typical && pod.request->HasSharingSelector();
    for (size_t r = 0; r < cost.size(); ++r) {
      if (may_share && context.queues.resources()[r]->BelongsToVendor()) {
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

void FindPayer(Unit& unit, const CycleContext& context) {
  // One protected member keeps the whole gang from being reclaimed.
  const Member* payer = *std::ranges::min_element(
      unit.candidates, {}, [](const Member* member) { return member->pod->batch.may_borrow; });
  unit.payer = context.queues.PayerFor(*payer->pod, context.ledger.queues());
  if (!unit.payer || std::ssize(unit.candidates) <= unit.missing.count()) return;
  const auto is_affordable = [&](const Unit& choice) {
    return !context.queues.FindExcess(*unit.payer, CostOf(choice, context, false),
                                      Queues::Pods::kPending, context.ledger.queues());
  };
  if (is_affordable(unit)) return;
  Unit smallest = unit;
  std::ranges::reverse(smallest.candidates);
  SortHardestFirst(smallest.candidates, context.ledger.volumes());
  std::ranges::reverse(smallest.candidates);
  if (is_affordable(smallest)) unit = std::move(smallest);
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
