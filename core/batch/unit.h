#ifndef BERTH_CORE_BATCH_UNIT_H_
#define BERTH_CORE_BATCH_UNIT_H_

#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "core/batch/cycle_context.h"
#include "core/batch/job.h"
#include "core/batch/pod_sets.h"
#include "core/batch/preemption_state.h"
#include "core/batch/queues.h"

namespace berth {

// The pods of a job that one turn places, all or none: a gang's minimum, one more of its
// sub-groups, or a single pod.
struct Unit {
  // Those that may be chosen, in the order to try them.
  std::vector<const Member*> candidates;
  MissingMembers missing;
  // Unset if no limit could refuse it.
  std::optional<Queues::Payer> payer;
  // It may have no right to evict at all.
  Preemptor preemptor;
  // The members that wait to follow it.
  int64_t elastic = 0;

  // All of `members`, which are some of the candidates.
  Unit Part(std::vector<const Member*> members) const {
    const MissingMembers all(members.size());
    return {std::move(members), all, payer, preemptor};
  }
};

// What the first members that would complete the unit cost its queue: the least, or with `typical`
// about what they will.
Amounts CostOf(const Unit& unit, const CycleContext& context, bool typical);

// The first limit that the unit would exceed. The arguments are as for `Queues::FindExcess` and
// `CostOf`.
std::optional<Queues::Excess> FindExcess(const Unit& unit, const CycleContext& context,
                                         absl::Span<const Amounts> counted = {},
                                         bool typical = false);

bool CostDependsOnResidents(const Unit& unit, const CycleContext& context);

// Whether its members have no cluster rules and no vetoed nodes, so that only their shapes matter.
bool IsPlain(const Unit& unit, const Ledger& ledger);

// The nodes with a kind of card on which the unit would exceed a limit. Empty if that holds for
// every kind.
absl::flat_hash_set<NodeId> FindDearNodes(const Unit& unit, const CycleContext& context);

// Sets the unit's payer. It puts the smallest members first, if only those keep within its limits.
void FindPayer(Unit& unit, const CycleContext& context);

// A unit as a tree of pod sets.
struct UnitSets {
  // `gang` is null for a lone pod.
  UnitSets(const Unit& unit, const Gang* gang, absl::Span<const AssignedPod> assigned_pods,
           const Ledger& ledger);

  // Of every candidate.
  const PodSet& all() const { return with_spares ? *with_spares : first_choice; }

  // The members to try first, and how many of them must fit. That is all of them, unless they form
  // one set, in which any can stand in for another.
  PodSet first_choice;
  MissingMembers missing;
  bool is_one_set = false;
  std::optional<PodSet> with_spares;
  // No search can do better than placing `first_choice` one by one.
  bool is_greedy_exact = false;
};

// The most that any of its candidates has. See `FirstAlternatives`.
size_t CountCombinations(const Unit& unit);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_UNIT_H_
