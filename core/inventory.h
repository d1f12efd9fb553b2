#ifndef BERTH_CORE_INVENTORY_H_
#define BERTH_CORE_INVENTORY_H_

#include "berth/v1/inspector.pb.h"
#include "core/cache/cluster_state.h"

namespace berth {

// One page of the nodes, with their devices and who is on them.
v1::InventoryResponse ListInventory(const v1::InventoryRequest& request,
                                    const ClusterState& cluster);

}  // namespace berth

#endif  // BERTH_CORE_INVENTORY_H_
