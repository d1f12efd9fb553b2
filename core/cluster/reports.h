#ifndef BERTH_CORE_CLUSTER_REPORTS_H_
#define BERTH_CORE_CLUSTER_REPORTS_H_

#include <optional>
#include <vector>

#include "berth/v1/inspector.pb.h"
#include "berth/v1/state.pb.h"
#include "core/cluster/cluster.h"
#include "core/ledger/node_info.h"

namespace berth {

// The node without the room that is only kept for waiting pods, which may lie on top of others.
// Nothing if there is no such room.
std::optional<NodeInfo> WithoutKeptRoom(const NodeInfo& info);

// What keeps a node, or some of its cards, from taking pods.
std::vector<v1::Problem> ProblemsOn(const NodeInfo& info, const Cluster& cluster);

uint32_t PageSizeOf(const v1::InventoryRequest& request);

v1::InventoryResponse ListInventory(const v1::InventoryRequest& request, const Cluster& cluster);

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_REPORTS_H_
