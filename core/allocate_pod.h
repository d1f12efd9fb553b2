#ifndef BERTH_CORE_ALLOCATE_POD_H_
#define BERTH_CORE_ALLOCATE_POD_H_

#include <vector>

#include "absl/time/time.h"
#include "berth/v1/refusal.pb.h"
#include "berth/v1/scheduler.pb.h"
#include "core/placement/evaluator.h"
#include "core/placement/placer.h"
#include "core/queue/cluster.h"
#include "core/requested_pod.h"

namespace berth {

// The calls about one pod. It may start at once if nothing contends with it, or if it is nominated.

// Up to `limit` nodes, best first. If there are none and `refusal` is not null, it says why.
std::vector<ScoredNode> FindNodes(const RequestedPod& requested, Placer::Among among, size_t limit,
                                  Cluster& cluster, v1::Refusal* refusal);

v1::AllocateResponse AllocatePod(const RequestedPod& requested, const v1::AllocateRequest& request,
                                 Cluster& cluster, absl::Time now);

}  // namespace berth

#endif  // BERTH_CORE_ALLOCATE_POD_H_
