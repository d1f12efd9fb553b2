#ifndef BERTH_CORE_MODEL_NODE_RULES_H_
#define BERTH_CORE_MODEL_NODE_RULES_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/types/span.h"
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

const Taint& CordonTaint();
// As kubectl writes it.
std::string DescribeTaint(const Taint& taint);

bool Meets(const Node& node, const AffinityTerm& term);
// Whether it meets any of them. Unset terms mean every node.
bool Meets(const Node& node, const std::optional<std::vector<AffinityTerm>>& terms);

bool Tolerates(absl::Span<const Toleration> tolerations, const Taint& taint);

// The node's PreferNoSchedule taints that the pod does not tolerate.
int32_t CountSoftTaints(const Request& request, const Node& node);

// What spread constraints and preferences ask about one node and one request.
struct NodeTraits {
  static NodeTraits Of(const Request& request, const Node& node);
  // To and from one number that is not negative.
  int32_t Pack() const { return soft_taints << 2 | (is_tolerated ? 2 : 0) | (is_selected ? 1 : 0); }
  static NodeTraits Unpack(int32_t bits) { return {(bits & 1) != 0, (bits & 2) != 0, bits >> 2}; }

  bool is_usable() const { return is_selected && is_tolerated; }

  bool is_selected = false;
  bool is_tolerated = false;
  int32_t soft_taints = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_NODE_RULES_H_
