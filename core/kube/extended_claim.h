#ifndef BERTH_CORE_KUBE_EXTENDED_CLAIM_H_
#define BERTH_CORE_KUBE_EXTENDED_CLAIM_H_

#include <string>

#include "berth/v1/kubernetes.pb.h"
#include "core/kube/names.h"
#include "core/model/claim.h"
#include "core/model/pod.h"

namespace berth {

// An extended resource that a DeviceClass offers is served by a claim that the scheduler makes.

// Adds the requests for the pod's limits on `resource`, named and shared as in kube-scheduler.
void AddExtendedRequests(const v1::PodSpec& spec, const Pod& pod,
                         const Interned<Resource>& resource, const std::string& device_class,
                         Names& names, ClaimSpec& claim);

// The claim's key. It is the same at every attempt, so that one which failed leaves no second
// claim. Empty for a pod that has no uid yet.
std::string ExtendedClaimKey(const v1::Pod& object, const Pod& pod);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_EXTENDED_CLAIM_H_
