#ifndef BERTH_CORE_KUBE_WORKLOADS_BUILT_IN_H_
#define BERTH_CORE_KUBE_WORKLOADS_BUILT_IN_H_

#include "berth/v1/config.pb.h"

namespace berth {

// Only its `workload_kinds` are set. The chart's rbac.yaml lets the shim get those that have pods.
const v1::Config& BuiltInWorkloadKinds();

}  // namespace berth

#endif  // BERTH_CORE_KUBE_WORKLOADS_BUILT_IN_H_
