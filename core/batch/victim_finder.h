#ifndef BERTH_CORE_BATCH_VICTIM_FINDER_H_
#define BERTH_CORE_BATCH_VICTIM_FINDER_H_

#include <cstdint>
#include <optional>
#include <queue>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "core/batch/cycle_context.h"
#include "core/batch/job.h"
#include "core/batch/preemption_state.h"
#include "core/batch/topology.h"
#include "core/batch/victim_search.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/model/pod.h"
#include "core/model/request.h"
#include "core/placement/node_filter.h"

namespace berth {

// Finds the node on which making room for a pod costs least.
//
// Nodes wait in a heap under a cheap lower bound, and are searched only when they reach its top.
// Similar preemptors share a heap, so a series of them costs about one search each. A heap takes in
// nodes only as it needs them, from one order that serves every shape.
class VictimFinder {
 public:
  // Both must outlive the finder.
  VictimFinder(const CycleContext& context, PreemptionState& preemption)
      : context_(context), preemption_(preemption) {}

  // `domain` may be null, for all nodes. The result is never empty.
  std::optional<VictimSet> Find(const Preemptor& preemptor, const Member& member,
                                const Domain* domain);

  // No victim on the node has a lower rank. Nothing if it has no possible victim.
  std::optional<EvictionCost> CheapestOn(NodeId node) { return SummaryOf(node).cheapest; }
  // Call after evictions are rolled back, which makes others possible again.
  void Forget() { heaps_.clear(); }

 private:
  // The extremes among a node's pods that could be victims at all.
  struct Summary {
    Revision revision = 0;
    std::optional<EvictionCost> cheapest;
    int32_t lowest_priority = 0;
    int64_t most_cpu_millis = 0;
    int64_t most_cards = 0;
    // Both are in rising order, and empty if one of the pods is in a gang.
    std::vector<absl::Duration> ages;
    std::vector<int64_t> lost_work;
  };

  struct Entry {
    EvictionCost cost;
    NodeId node = 0;
    Revision revision = 0;
    // Empty while `cost` is only a bound.
    std::vector<AssignedPod> chosen;

    // The top of a heap is the largest.
    bool operator<(const Entry& other) const {
      return std::tuple(other.cost, other.chosen.empty(), other.node) <
             std::tuple(cost, chosen.empty(), node);
    }
  };

  struct Heap {
    std::priority_queue<Entry> entries;
    std::optional<Revision> revision;
    // The last of `by_cheapest_` that it has taken in.
    std::optional<std::pair<EvictionCost, NodeId>> reached;
  };

  // Shape, namespace, rights, domain and the models that are ruled out.
  using Likeness = std::tuple<const Request*, std::string_view, Preemptor::Rights, const Domain*,
                              std::vector<const Resource*>>;

  std::optional<VictimSet> Search(const Preemptor& preemptor, const Member& member,
                                  const NodeFilter& filter, const Domain* domain);
  std::optional<VictimSet> FindOnOneNode(const Preemptor& preemptor, const Member& member,
                                         const NodeFilter& filter, const Domain* domain);
  std::optional<VictimSet> FindElsewhere(const Preemptor& preemptor, const Member& member,
                                         const NodeFilter& filter, const Domain* domain);
  bool AwaitsClearing(const Preemptor& preemptor, const Member& member, const NodeFilter& filter,
                      const Domain* domain, const VictimSet& found);
  const Summary& SummaryOf(NodeId node);
  std::optional<EvictionCost> LeastCost(const Preemptor& preemptor, const Pod& pod, NodeId node);
  void SortNodes();
  void CatchUp(const Domain* domain, absl::FunctionRef<void(NodeId)> add, Heap& heap);
  void TakeInContenders(absl::FunctionRef<void(NodeId)> add, Heap& heap) const;

  const CycleContext& context_;
  PreemptionState& preemption_;
  const absl::btree_map<NodeId, std::vector<ClaimUse>> abandoned_ =
      context_.ledger.ListAbandonedClaims();
  std::vector<Summary> summaries_;
  // The nodes that have a `Summary::cheapest`.
  absl::btree_set<std::pair<EvictionCost, NodeId>> by_cheapest_;
  std::optional<Revision> sorted_at_;
  absl::flat_hash_map<Likeness, Heap> heaps_;
};

}  // namespace berth

#endif  // BERTH_CORE_BATCH_VICTIM_FINDER_H_
