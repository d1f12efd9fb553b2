#ifndef BERTH_CORE_CLUSTER_PLAN_H_
#define BERTH_CORE_CLUSTER_PLAN_H_

#include "absl/time/time.h"
#include "berth/v1/plan.pb.h"
#include "core/cluster/cluster.h"

namespace berth {

// Places every pending pod in turn, and then takes all of it back. A pod with a grant stays there.
v1::Plan MakePlan(Cluster& cluster, absl::Time now);

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_PLAN_H_
