#ifndef BERTH_CORE_CACHE_DESCRIBE_H_
#define BERTH_CORE_CACHE_DESCRIBE_H_

#include <bit>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "berth/v1/inspector.pb.h"
#include "berth/v1/scheduler.pb.h"
#include "berth/v1/state.pb.h"
#include "core/cache/cluster_state.h"
#include "core/cache/pod_table.h"
#include "core/ledger/allocation.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/model/device.h"
#include "core/model/pod.h"
#include "core/model/profiles.h"
#include "core/model/share.h"

namespace berth {

// These put parts of the state into the API's messages.

// Sets the profile and placement of `out`, where `share` has them.
void DescribeCut(const DeviceKind& kind, const Share& share, auto& out) {
  if (const Profile* profile = kind.profiles.Of(share)) out.set_profile(profile->name);
  if (kind.part) out.set_profile(kind.part->name);
  if (share.slices == 0) return;
  out.mutable_placement()->set_start(std::countr_zero(share.slices));
  out.mutable_placement()->set_size(std::popcount(share.slices));
}

// Without `terms` it has no id and no annotations.
v1::Grant DescribeGrant(const Allocation& allocation, NodeId node,
                        const std::optional<GrantTerms>& terms, const ClusterState& state);

inline v1::Grant DescribeGrant(const NodeAssignment& assigned, const ClusterState& state) {
  return DescribeGrant(state.AllocationOf(assigned), assigned.node, assigned.grant, state);
}

// For an assigned pod, as in "is bound to node n1".
std::string DescribeAssignment(const CachedPod& cached, const Ledger& ledger);

v1::Eviction DescribeEviction(const Pod& pod, v1::Eviction::Rule rule, std::string_view reason,
                              absl::Time now);

v1::Problem MakeProblem(std::string_view kind, std::string_view namespace_name,
                        std::string_view name, std::string_view message);

// What keeps a node, or some of its cards, from taking pods.
std::vector<v1::Problem> ProblemsOn(const NodeInfo& info, const ClusterState& state);

// The faults of DRA objects that no node reports: device classes, and pools of several nodes.
std::vector<v1::Problem> DeviceProblems(const ClusterState& state);

// Counts the device at `position` of the pool, unless it is a card.
using DevicesByDriver = absl::btree_map<std::string_view, v1::DriverInventory>;
void CountOtherDevice(const PoolUse& use, int32_t position, DevicesByDriver& drivers);

// A move from where the assigned pod is now.
v1::Move StartMove(const CachedPod& cached, const ClusterState& state);

// One note for each object among `changes` that asks for something which has no effect.
std::vector<v1::Problem> NotesOn(const v1::Changes& changes, const ClusterState& state);

}  // namespace berth

#endif  // BERTH_CORE_CACHE_DESCRIBE_H_
