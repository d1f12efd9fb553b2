#ifndef BERTH_CORE_BATCH_TOPOLOGY_H_
#define BERTH_CORE_BATCH_TOPOLOGY_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/types/span.h"
#include "core/batch/job.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/model/batch.h"
#include "core/model/copy_on_write.h"

namespace berth {

// Nodes that are close on the network, in order of id.
using Domain = std::vector<NodeId>;

struct HyperNodes {
  absl::btree_map<std::string, HyperNode> by_name;
  // Rises with each change.
  uint64_t version = 0;
};

// Works out the cluster's network domains, by node label and by HyperNode, and caches them.
class Topology {
 public:
  // Both must outlive this.
  Topology(const Ledger& ledger, const CopyOnWrite<HyperNodes>& hyper_nodes)
      : ledger_(ledger), hyper_nodes_(hyper_nodes) {}

  // Domains in levels, from the closest to the widest. A null stands for the whole cluster.
  using Levels = std::vector<std::vector<const Domain*>>;

  // The domains that meet `constraint` and contain all of `nodes`. They last until a node or a
  // HyperNode changes.
  Levels LevelsFor(const TopologyConstraint& constraint, absl::Span<const NodeId> nodes);
  // For each node, a number for its value of the label. With no label, for its HyperNode of the
  // lowest tier.
  std::shared_ptr<const NodeColumn> RacksBy(const std::string& label);
  // Names a domain of `constraint`, as in "rack=r1" or "HyperNode s0". `nodes` is all or part of
  // it, and is not empty.
  std::string NameOf(const TopologyConstraint& constraint, const Domain& nodes);
  // The nodes under a HyperNode, which must exist. It lasts as the domains above do.
  const Domain& NodesUnder(const std::string& hyper_node) {
    Refresh();
    return DomainOf(hyper_node);
  }

 private:
  void Refresh();
  int32_t HighestTierOf(const TopologyConstraint& constraint) const;
  const Domain& DomainOf(const std::string& name);
  void AddNodes(const HyperNode::Member& member, Domain& domain) const;
  const absl::btree_map<std::string, Domain>& DomainsByLabel(const std::string& label);

  const Ledger& ledger_;
  const CopyOnWrite<HyperNodes>& hyper_nodes_;
  // Caches, as of this revision of the nodes and this version of the HyperNodes.
  std::pair<Revision, uint64_t> version_;
  absl::node_hash_map<std::string, Domain> by_hyper_node_;
  absl::node_hash_map<std::string, absl::btree_map<std::string, Domain>> by_label_;
  std::shared_ptr<const NodeColumn> lowest_tier_;
};

// Those that lie within no other. What fits in none of them fits in no domain of `levels`.
std::vector<const Domain*> Widest(const Topology::Levels& levels);

// What `constraint` asks for, as in "one value of the label rack".
std::string Describe(const TopologyConstraint& constraint);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_TOPOLOGY_H_
