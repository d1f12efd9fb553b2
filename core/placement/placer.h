#ifndef BERTH_CORE_PLACEMENT_PLACER_H_
#define BERTH_CORE_PLACEMENT_PLACER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "berth/v1/refusal.pb.h"
#include "core/fit/cluster_rules.h"
#include "core/ledger/allocation.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/ledger/transaction.h"
#include "core/model/interned.h"
#include "core/model/pod.h"
#include "core/model/request.h"
#include "core/model/settings.h"
#include "core/placement/evaluator.h"
#include "core/placement/index.h"
#include "core/placement/scored_node.h"
#include "core/policy/best_sets.h"
#include "core/policy/lookahead/learner.h"
#include "core/policy/lookahead/rack_prices.h"

namespace berth {

// Says where a pod goes, under the pod's own policies.
class Placer {
 public:
  // The nodes to consider, by name. Empty means all.
  using Among = absl::Span<const std::string* const>;

  // Gives each node's rack, or null while no gang asks for one.
  using Racks = std::function<std::shared_ptr<const NodeColumn>()>;

  // All must outlive the placer.
  Placer(const Settings& settings, const Ledger& ledger, LearnerState& learnt, Racks racks)
      : settings_(settings),
        ledger_(ledger),
        learner_(settings, ledger, learnt),
        index_(ledger),
        racks_(std::move(racks)) {}

  Learner& learner() { return learner_; }
  // Lets lookahead's prices follow the ledger, if the pod's policies use them.
  void UpdatePricesFor(const Pod& pod);

  // Starts a decision. The result must not outlive `pod`, or last until the next such call. It
  // updates the prices first, unless the ledger has changes that may yet be undone.
  Evaluator EvaluatorFor(const Pod& pod, ClusterRules::Scope scope = ClusterRules::Scope::kAll,
                         ModelRanks ranks = {});

  // Up to `limit` nodes on which the pod fits, best first; `limit` is at least 1.
  std::vector<ScoredNode> Best(const Evaluator& evaluator, Among among, size_t limit);

  // The pod's allocation on a node where `evaluator` has just found that it fits.
  Allocation AllocationOn(const std::shared_ptr<const Pod>& pod, const Evaluator& evaluator,
                          NodeId node) const;

  // Allocates the pod on the best node, if it fits on any.
  std::optional<NodeId> Place(const std::shared_ptr<const Pod>& pod, Among among,
                              Transaction& transaction);

  // Why the pod fits on none of the nodes.
  v1::Refusal Explain(const Pod& pod, Among among,
                      ClusterRules::Scope scope = ClusterRules::Scope::kAll);

 private:
  std::vector<ScoredNode> BestByShape(const Evaluator& evaluator, uint64_t generation,
                                      size_t limit);

  bool PricesRacks(const Request& request);
  std::vector<ScoredNode> Choose(const Evaluator& evaluator, std::vector<ScoredNode> nodes,
                                 size_t limit, bool prices_racks) const;

  const Settings& settings_;
  const Ledger& ledger_;
  Learner learner_;
  BestSets best_sets_;
  Index index_;
  Racks racks_;
  RackPrices rack_prices_;
  // Only the index sees these. Made on first use, as copying a cluster must not allocate.
  std::optional<Interner<Request>> rounded_shapes_;
};

}  // namespace berth

#endif  // BERTH_CORE_PLACEMENT_PLACER_H_
