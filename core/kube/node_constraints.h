#ifndef BERTH_CORE_KUBE_NODE_CONSTRAINTS_H_
#define BERTH_CORE_KUBE_NODE_CONSTRAINTS_H_

#include <vector>

#include "berth/v1/kubernetes.pb.h"
#include "core/kube/faults.h"
#include "core/kube/resource_list.h"
#include "core/model/node.h"
#include "core/model/request.h"

namespace berth {

Requirement ReadRequirement(const v1::NodeSelectorRequirement& object, FieldPath path,
                            Faults& faults);

// The taints that refuse pods.
std::vector<Taint> ReadTaints(const v1::NodeSpec& spec, Faults& faults);

// Sets the node selector, the required node affinity and the tolerations of `request`.
void ReadNodeConstraints(const v1::PodSpec& spec, Faults& faults, Request& request);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_NODE_CONSTRAINTS_H_
