#ifndef BERTH_CORE_CACHE_CLAIM_RESOLVER_H_
#define BERTH_CORE_CACHE_CLAIM_RESOLVER_H_

#include <memory>
#include <string>
#include <vector>

#include "berth/v1/kubernetes.pb.h"
#include "core/cache/cluster_state.h"
#include "core/kube/faults.h"
#include "core/model/pod.h"

namespace berth {

// Adds the pod's DRA claims to it and to its request, as its claims, their classes and the
// cluster's devices are now. The pod must be read again when any of those change.
void ResolveClaims(const v1::Pod& object, ClusterState& state, Pod& pod, Request& request,
                   Faults& faults);

}  // namespace berth

#endif  // BERTH_CORE_CACHE_CLAIM_RESOLVER_H_
