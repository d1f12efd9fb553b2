#ifndef BERTH_CORE_CLUSTER_LONE_POD_H_
#define BERTH_CORE_CLUSTER_LONE_POD_H_

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/time/time.h"
#include "berth/v1/scheduler.pb.h"
#include "core/cluster/cluster.h"
#include "core/cluster/subject.h"
#include "core/placement/evaluator.h"
#include "core/placement/placer.h"

namespace berth {

// The calls about one pod, which may start at once if nothing contends with it, or if a round has
// given it room.

// Up to `limit` nodes, best first. If there are none and `refusal` is not null, it says why.
std::vector<ScoredNode> FindOffers(const Subject& subject, Placer::Among among, size_t limit,
                                   Cluster& cluster, v1::Refusal* refusal);

v1::AllocateResponse GrantPod(const Subject& subject, const v1::AllocateRequest& request,
                              Cluster& cluster, absl::Time now);

// Needs a pod with a grant, and may remove it. `failure` is empty, or why it could not be bound.
void ReleaseGrant(KnownPod& known, std::string_view failure, Cluster& cluster);

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_LONE_POD_H_
