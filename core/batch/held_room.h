#ifndef BERTH_CORE_BATCH_HELD_ROOM_H_
#define BERTH_CORE_BATCH_HELD_ROOM_H_

#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "core/batch/context.h"
#include "core/batch/job.h"
#include "core/batch/seater.h"
#include "core/batch/topology.h"

namespace berth {

// Room that is held for a large job, so that small ones cannot keep it waiting for ever.
//
// Its members are booked on top of the pods that are still there. So what those free goes to nobody
// else, while whatever the job will not need stays in use.
struct HeldRoom {
  std::vector<Placed> places;
  // A pod with a berth.dev/max-runtime may use the room if it is done by then. It is infinite for
  // as long as the job must wait for a pod with no such limit anyway.
  absl::Time open_until = absl::InfiniteFuture();
};

// Where the unit would fit once every pod that can end has ended, on the emptiest nodes that are
// not `taken`. Nothing if it never would. A null among `domains` stands for all nodes. It changes
// nothing.
std::optional<HeldRoom> PlanHeldRoom(const Context& context, const Unit& unit,
                                     const std::vector<const Domain*>& domains,
                                     const absl::flat_hash_set<NodeId>& taken = {});

}  // namespace berth

#endif  // BERTH_CORE_BATCH_HELD_ROOM_H_
