#ifndef BERTH_CORE_FIT_NODE_RULES_H_
#define BERTH_CORE_FIT_NODE_RULES_H_

#include "absl/types/span.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/model/obstacles.h"
#include "core/model/request.h"
#include "core/model/settings.h"

namespace berth {

// Where a function takes `obstacles` and that is not null, a refusal adds its reason there.

// Whether the node's labels and lasting taints let the pod on, whatever state the node is in now.
bool CouldEverAdmit(const Request& request, const Node& node);

// Whether the node takes the pod at all, even when it is empty: faults, cordons, taints, selectors.
bool NodeAdmits(const Request& request, const NodeInfo& info, Obstacles* obstacles);

// Whether every node that is `Headroom::unrestricted` admits the pod.
inline bool TakesAnyNode(const Request& request) {
  return request.node_selector.empty() && !request.affinity;
}

// Whether the kubelet would admit the pod, and the pod leaves the CPU and memory that are kept for
// idle accelerators. The answer depends only on the node's load.
bool HostHasRoom(const Request& request, absl::Span<const HostReserve> reserves,
                 const NodeInfo& info, Obstacles* obstacles);

// The least headroom of any node on which the request fits.
Headroom LeastHeadroom(const Request& request);

inline bool Covers(const Headroom& room, const Headroom& least) {
  // Without branches, as which test fails is hard to predict.
  return ((room.cpu_millis - least.cpu_millis) | (room.memory_bytes - least.memory_bytes) |
          (room.card_memory_mib - least.card_memory_mib) |
          (room.card_memory_percent - least.card_memory_percent) |
          (room.idle_cards - least.idle_cards) | -(least.vendors & ~room.vendors)) >= 0;
}

}  // namespace berth

#endif  // BERTH_CORE_FIT_NODE_RULES_H_
