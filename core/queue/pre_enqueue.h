#ifndef BERTH_CORE_QUEUE_PRE_ENQUEUE_H_
#define BERTH_CORE_QUEUE_PRE_ENQUEUE_H_

#include <memory>
#include <optional>
#include <string_view>

#include "berth/v1/refusal.pb.h"
#include "core/model/pod.h"
#include "core/queue/cluster.h"

namespace berth {

// These say, between cycles, whether a pending pod may look for a node. diagnosis.h words the
// reasons.

// The refusal of a pod whose fate the next cycle decides.
const std::shared_ptr<const v1::Refusal>& WaitsForItsTurn();

// Why the pod may not look for a node now. A lone pod that nothing contends with passes at once.
// The queue remembers the refusal, so that the pod is told when that changes.
std::optional<v1::Refusal> PreEnqueue(const std::shared_ptr<const Pod>& pod, Cluster& cluster);

// The refusal of a pod that passed `PreEnqueue` and fits on no node.
v1::Refusal RefuseForRoom(const std::shared_ptr<const Pod>& pod, Cluster& cluster);

// Why its queue holds back a pod that asks on its own, with a missing claim named first. Null if
// it does not.
std::shared_ptr<const v1::Refusal> RefusalOfQueue(const Pod& pod, const Cluster& cluster);

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_PRE_ENQUEUE_H_
