#ifndef BERTH_CORE_INSPECT_EXPLAIN_H_
#define BERTH_CORE_INSPECT_EXPLAIN_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "berth/v1/inspector.pb.h"
#include "berth/v1/refusal.pb.h"
#include "core/batch/topology.h"
#include "core/cache/cluster_state.h"
#include "core/cache/pod_table.h"
#include "core/inspect/waiting_job.h"
#include "core/inspect/what_if.h"
#include "core/ledger/allocation.h"
#include "core/ledger/node_info.h"
#include "core/model/pod.h"
#include "core/placement/node_filter.h"
#include "core/queue/cluster.h"

namespace berth {

// The parts of `ExplainPod`.

inline constexpr size_t kNearMisses = 3;

// Rates the node of an assigned pod against every other, as if the pod were placed again now. Sets
// `reason`, `obstacles`, `fitting_nodes` and `position`.
void ExplainPosition(const CachedPod& cached, Cluster& copy, v1::ExplainResponse& out);

// One node, and the pods that keep another off it.
struct Miss {
  NodeId node = 0;
  std::vector<Occupant> in_the_way;
};

// Tries the nodes of `among` that come nearest to having room for the filter's pod, and returns
// those that departures could clear, the fewest first. Null means all nodes. It skips the nodes of
// `hopeless`, and adds those that it finds to be so.
std::vector<Miss> FindMisses(const NodeFilter& filter, const ClusterState& state,
                             const Domain* among, absl::flat_hash_set<NodeId>& hopeless);

// These two add `near_misses`, and return the changes that might give room: to a pod that fits no
// node, and to a job with several members or a required domain.
std::vector<WhatIf> ExplainShortage(const Pod& pod, Cluster& copy, v1::ExplainResponse& out);
std::vector<WhatIf> ExplainGangShortage(WaitingJob& job, Cluster& copy, v1::ExplainResponse& out);

// That these pods leave. Nothing if one of them is the reservation of a starving job or of a
// replacement.
std::optional<WhatIf> WaitFor(absl::Span<const Occupant> in_the_way);

// Changes to a pod or its obstacles, after which it fits a node of `among`. Null means any node.
// `pods` like it lack room.
std::vector<WhatIf> ListRelaxations(const Pod& pod, int32_t pods, const Domain* among,
                                    const ClusterState& state);

// Removes one obstacle of one node after another, and checks the fit after each. Returns nothing if
// three steps are not enough, or none is needed.
std::optional<WhatIf> Relax(const NodeFilter& filter, int32_t pods, const NodeInfo& info,
                            const ClusterState& state);

// Changes that give the job no room, but a better right to it: a max-runtime, a larger share, or a
// higher limit or priority.
std::vector<WhatIf> ListEntitlements(WaitingJob& job, const v1::Refusal& refusal, Cluster& copy);

// Tries the changes on copies of `original`, and sets `remedies` to those that start the job.
void FindRemedies(const WaitingJob& job, std::vector<WhatIf> for_room,
                  const std::vector<WhatIf>& entitlements, const Cluster& original,
                  v1::ExplainResponse& out);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_EXPLAIN_H_
