#ifndef BERTH_CORE_PLACEMENT_NODE_GROUPS_H_
#define BERTH_CORE_PLACEMENT_NODE_GROUPS_H_

#include <optional>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/node_hash_map.h"
#include "core/ledger/ledger.h"
#include "core/placement/node_filter.h"

namespace berth {

// Groups the nodes that have the same load and taints, so that a refusal checks one of each group.
class NodeGroups {
 public:
  // `ledger` must outlive this.
  explicit NodeGroups(const Ledger& ledger) : ledger_(ledger) {}

  // The refusal of `filter.Scan`.
  v1::Refusal Explain(const NodeFilter& filter);

 private:
  struct State {
    NodeLoad load;
    std::vector<Taint> taints;
    bool cordoned = false;
    bool has_pods = false;
    // Set for a node about which a check reads more than the above.
    std::optional<NodeId> alone;

    bool operator==(const State&) const = default;
    template <typename H>
    friend H AbslHashValue(H hash, const State& state) {
      return H::combine(std::move(hash), state.load, state.taints.size(), state.alone);
    }
  };

  void Regroup(NodeId node);

  const Ledger& ledger_;
  std::optional<Revision> revision_;
  absl::node_hash_map<State, absl::btree_set<NodeId>> groups_;
  // By node, its key in `groups_`. Null for one that is not present.
  std::vector<const State*> states_;
};

}  // namespace berth

#endif  // BERTH_CORE_PLACEMENT_NODE_GROUPS_H_
