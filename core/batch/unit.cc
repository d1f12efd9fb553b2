#include "core/batch/unit.h"

#include <utility>

namespace berth {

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
