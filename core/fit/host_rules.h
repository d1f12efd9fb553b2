#ifndef BERTH_CORE_FIT_HOST_RULES_H_
#define BERTH_CORE_FIT_HOST_RULES_H_

#include "absl/types/span.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/model/obstacles.h"
#include "core/model/request.h"
#include "core/model/settings.h"

namespace berth {

// The rules that depend on the pods that a node has, apart from those on cards. Evictions can help
// a pod past them. A refusal adds its reason to `obstacles`, unless that is null.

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

#endif  // BERTH_CORE_FIT_HOST_RULES_H_
