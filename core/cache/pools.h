#ifndef BERTH_CORE_CACHE_POOLS_H_
#define BERTH_CORE_CACHE_POOLS_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "berth/v1/dra.pb.h"
#include "core/cache/cluster_state.h"
#include "core/kube/faults.h"
#include "core/model/pool.h"

namespace berth {

// In these two, a null object has been deleted. They take effect in `RebuildPools`.
void UpdateSlice(const std::string& name, const v1::ResourceSlice* object, Faults& faults,
                 ClusterState& state);
void UpdateTaintRule(const std::string& name, const v1::DeviceTaintRule* object, Faults& faults,
                     ClusterState& state);

// Builds the pools whose slices or taints have changed, and reads their nodes again. Returns
// whether there were any.
bool RebuildPools(ClusterState& state);

// Those that name the node, and those that select nodes.
std::vector<std::shared_ptr<const Pool>> PoolsNear(std::string_view node, const DraState& dra);

}  // namespace berth

#endif  // BERTH_CORE_CACHE_POOLS_H_
