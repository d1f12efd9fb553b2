#ifndef BERTH_CORE_BATCH_TOPOLOGY_H_
#define BERTH_CORE_BATCH_TOPOLOGY_H_

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/types/span.h"
#include "core/batch/job.h"
#include "core/ledger/ledger.h"
#include "core/model/batch.h"

namespace berth {

// Nodes that are close on the network, in order of id.
using Domain = std::vector<NodeId>;

// The network domains of the cluster, by node label and by HyperNode.
class Topology {
 public:
  // `ledger` must outlive this.
  explicit Topology(const Ledger& ledger) : ledger_(ledger) {}

  void Set(const std::string& name, std::optional<HyperNode> hyper_node);

  // The domains that meet `constraint` and hold all of `holders`, in levels from the closest to the
  // widest. They last until a node or a HyperNode changes.
  std::vector<std::vector<const Domain*>> Levels(const TopologyConstraint& constraint,
                                                 absl::Span<const Holder> holders);

 private:
  void Refresh();
  const Domain& DomainOf(const std::string& name);
  void AddNodes(const HyperNode::Member& member, Domain& domain) const;
  const absl::btree_map<std::string, Domain>& DomainsByLabel(const std::string& label);

  const Ledger& ledger_;
  absl::btree_map<std::string, HyperNode> hyper_nodes_;
  // Caches, as of this revision of the nodes.
  Revision revision_ = 0;
  absl::node_hash_map<std::string, Domain> by_hyper_node_;
  absl::node_hash_map<std::string, absl::btree_map<std::string, Domain>> by_label_;
};

// What `constraint` asks for, as in "one value of the label rack".
std::string Describe(const TopologyConstraint& constraint);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_TOPOLOGY_H_
