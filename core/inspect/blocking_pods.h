#ifndef BERTH_CORE_INSPECT_BLOCKING_PODS_H_
#define BERTH_CORE_INSPECT_BLOCKING_PODS_H_

#include "absl/types/span.h"
#include "berth/v1/inspector.pb.h"
#include "core/batch/job.h"
#include "core/ledger/node_info.h"
#include "core/queue/defrag/move_planner.h"
#include "core/queue/defrag/start_goal.h"

namespace berth {

// These say why a search for moves has failed, in `out.blocking_pods`.

// The pods that keep a member off the nodes that come nearest to taking it.
void AddBlockingPods(const StartGoal::Impasse& impasse, MovePlanner& planner,
                     v1::DefragResponse& out);

// Those of `occupants` that keep `nodes` from being emptied.
void AddBlockingPods(absl::Span<const NodeId> nodes, absl::Span<const AssignedPod> occupants,
                     MovePlanner& planner, v1::DefragResponse& out);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_BLOCKING_PODS_H_
