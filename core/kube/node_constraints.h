#ifndef BERTH_CORE_KUBE_NODE_CONSTRAINTS_H_
#define BERTH_CORE_KUBE_NODE_CONSTRAINTS_H_

#include <vector>

#include "absl/types/span.h"
#include "berth/v1/kubernetes.pb.h"
#include "core/kube/faults.h"
#include "core/kube/resource_list.h"
#include "core/model/node.h"
#include "core/model/request.h"

namespace berth {

Requirement ReadRequirement(const v1::NodeSelectorRequirement& object, FieldPath path,
                            Faults& faults);

// `Object` is a LabelSelector or a NamespaceSelector. Equal objects give equal selectors.
template <typename Object>
Selector ReadLabelSelector(const Object& object, FieldPath path, Faults& faults);

AffinityTerm ReadNodeTerm(const v1::NodeSelectorTerm& object, FieldPath path, Faults& faults);
// A node must meet one of the terms. `field` is that of the list of terms.
std::vector<AffinityTerm> ReadNodeSelector(const v1::NodeSelector& selector, std::string_view field,
                                           Faults& faults);

void WriteNodeSelector(absl::Span<const AffinityTerm> terms, v1::NodeSelector& selector);

// It does not check the effect, as nodes and devices have different ones.
Toleration ReadToleration(const v1::Toleration& object, FieldPath path, Faults& faults);

void ReadTaints(const v1::NodeSpec& spec, Faults& faults, Node& node);

// Sets the node selector, the required node affinity and the tolerations of `request`.
void ReadNodeConstraints(const v1::PodSpec& spec, Faults& faults, Request& request);
// The reverse, for the affinity and the tolerations.
void WriteNodeConstraints(const Request& request, v1::PodSpec& spec);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_NODE_CONSTRAINTS_H_
