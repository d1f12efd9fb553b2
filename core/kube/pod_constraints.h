#ifndef BERTH_CORE_KUBE_POD_CONSTRAINTS_H_
#define BERTH_CORE_KUBE_POD_CONSTRAINTS_H_

#include <string>

#include "berth/v1/kubernetes.pb.h"
#include "core/kube/faults.h"
#include "core/model/constraints.h"
#include "core/model/pod.h"

namespace berth {

// Reads the pod's host ports, pod affinity, topology spread and preferred node affinity. A
// malformed term is reported and left out.
PodConstraints ReadPodConstraints(const v1::PodSpec& spec, const Pod& pod, Faults& faults);

// What the pod asks for that only kube-scheduler can check, as in "its ResourceClaims". Empty if
// there is nothing.
std::string DescribeUnchecked(const v1::PodSpec& spec);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_POD_CONSTRAINTS_H_
