#ifndef BERTH_CORE_JOB_INVENTORY_H_
#define BERTH_CORE_JOB_INVENTORY_H_

#include <string_view>

#include "berth/v1/inspector.pb.h"
#include "core/cache/cluster_state.h"

namespace berth {

// The members and evictions of the gang with this key, or else of the pod.
v1::JobInventory DescribeJob(std::string_view key, const ClusterState& cluster);

}  // namespace berth

#endif  // BERTH_CORE_JOB_INVENTORY_H_
