#ifndef BERTH_CORE_BATCH_EVENTUAL_FIT_H_
#define BERTH_CORE_BATCH_EVENTUAL_FIT_H_

#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "core/batch/cycle_context.h"
#include "core/batch/topology.h"
#include "core/batch/unit.h"
#include "core/ledger/node_info.h"
#include "core/ledger/reservation.h"

namespace berth {

// Where a unit would fit once every pod there that can end has ended.
struct EventualFit {
  std::vector<Placement> placements;
  // When the pods in the way will all have reached their berth.dev/max-runtime. Infinite if one has
  // none.
  absl::Time free_by = absl::InfiniteFuture();
};

// Takes the emptiest nodes that are not `taken`, and gives nothing if draining them would not do.
// It changes nothing.
std::optional<EventualFit> FindEventualFit(const CycleContext& context, const Unit& unit,
                                           const UnitSets& sets,
                                           const absl::flat_hash_set<NodeId>& taken);

// Whether it is proved that the unit would not fit even if the pods of all nodes ended.
bool NeverFits(const CycleContext& context, const Unit& unit, const UnitSets& sets);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_EVENTUAL_FIT_H_
