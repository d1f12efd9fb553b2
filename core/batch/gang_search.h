#ifndef BERTH_CORE_BATCH_GANG_SEARCH_H_
#define BERTH_CORE_BATCH_GANG_SEARCH_H_

#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "core/batch/cycle_context.h"
#include "core/batch/exact_search.h"
#include "core/batch/node_copies.h"
#include "core/batch/unit.h"

namespace berth {

struct GangFit {
  Verdict verdict = Verdict::kUnknown;
  // If it fits, just the members that it needs.
  std::vector<Placement> placements;
};

// Finds places for a unit on copies of `nodes`, within the domains that its pod sets require. It
// fills the nodes in order, and searches only if that fails. The ledger does not change.
GangFit SearchGang(const CycleContext& context, const Unit& unit, const UnitSets& sets,
                   const std::vector<NodeId>& nodes, NodeCopies copies);

// The nodes of `domain`, or all for null, that are not `taken`.
std::vector<NodeId> EmptiestFirst(const Ledger& ledger, const Domain* domain,
                                  const absl::flat_hash_set<NodeId>& taken = {});

}  // namespace berth

#endif  // BERTH_CORE_BATCH_GANG_SEARCH_H_
