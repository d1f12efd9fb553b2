#ifndef BERTH_CORE_ADMIT_POD_H_
#define BERTH_CORE_ADMIT_POD_H_

#include "absl/time/time.h"
#include "berth/v1/scheduler.pb.h"
#include "core/cache/cluster_state.h"

namespace berth {

// What the webhook does with a new pod: the edits of kube/admission.h, and those that put the pod
// in its workload's gang. `request` must have a scheduler name.
v1::AdmitResponse AdmitPod(const v1::AdmitRequest& request, absl::Time now, ClusterState& state);

}  // namespace berth

#endif  // BERTH_CORE_ADMIT_POD_H_
