#ifndef BERTH_CORE_MODEL_NODE_RULES_H_
#define BERTH_CORE_MODEL_NODE_RULES_H_

#include "core/model/node.h"
#include "core/model/obstacles.h"
#include "core/model/request.h"

namespace berth {

// The rules that depend only on the pod and the Node object, and not on the pods that are there. No
// eviction can get a pod past them.

// Whether the node takes the pod at all: faults, cordons, taints, selectors. A refusal adds its
// reason to `obstacles`, unless that is null.
bool NodeAdmits(const Request& request, const Node& node, Obstacles* obstacles);

// Whether the pod is admitted by every node that admits an empty request. Scans skip `NodeAdmits`
// for such pairs, so a field of `Request` that narrows the nodes must be tested here too.
inline bool TakesAnyNode(const Request& request) {
  return request.node_selector.empty() && !request.affinity;
}

// For the webhook: whether the node's labels and lasting taints let the pod on, whatever state the
// node is in now.
bool CouldEverAdmit(const Request& request, const Node& node);

}  // namespace berth

#endif  // BERTH_CORE_MODEL_NODE_RULES_H_
