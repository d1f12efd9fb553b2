#ifndef BERTH_CORE_BATCH_EVENTUAL_FIT_H_
#define BERTH_CORE_BATCH_EVENTUAL_FIT_H_

#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "core/batch/cycle_context.h"
#include "core/batch/gang_allocator.h"
#include "core/batch/topology.h"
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

// Takes the emptiest nodes that are not `taken`, and gives nothing if draining them would not do. A
// null among `domains` stands for all nodes. It changes nothing.
std::optional<EventualFit> FindEventualFit(const CycleContext& context, const Unit& unit,
                                           const std::vector<const Domain*>& domains,
                                           const absl::flat_hash_set<NodeId>& taken);

// Whether the unit would fit if the pods of all other nodes ended too.
bool CouldEverFit(const CycleContext& context, const Unit& unit,
                  const std::vector<const Domain*>& domains);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_EVENTUAL_FIT_H_
