#ifndef BERTH_CORE_PLAN_H_
#define BERTH_CORE_PLAN_H_

#include "absl/time/time.h"
#include "absl/types/span.h"
#include "berth/v1/plan.pb.h"
#include "core/cache/pod_table.h"
#include "core/queue/cluster.h"

namespace berth {

// Runs a scheduling cycle on `pods`, and says what becomes of each. A pod with a grant stays there.
// It changes nothing.
v1::Plan PlanPods(absl::Span<const CachedPod* const> pods, Cluster& cluster, absl::Time now);

// The same for every pod that is not bound, with the cluster's problems.
v1::Plan MakePlan(Cluster& cluster, absl::Time now);

}  // namespace berth

#endif  // BERTH_CORE_PLAN_H_
