#ifndef BERTH_CORE_PLACEMENT_PREFERENCES_H_
#define BERTH_CORE_PLACEMENT_PREFERENCES_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "core/fit/domain_counts.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/model/node_rules.h"
#include "core/model/pod.h"
#include "core/placement/scored_node.h"

namespace berth {

inline constexpr std::string_view kHostnameLabel = "kubernetes.io/hostname";

// What one pod prefers, and what other pods prefer of it: node affinity, pod affinity, spread and
// PreferNoSchedule taints. The points are exactly those of kube-scheduler's four plugins, with
// their default weights.
class Preferences {
 public:
  // The arguments must outlive this, and the ledger must not change while it is in use.
  Preferences(const Pod& pod, const Ledger& ledger);

  // Whether all nodes are alike to the pod.
  bool empty() const { return !has_terms() && !ledger_.has_soft_taints(); }
  // Whether more than taints tell nodes apart.
  bool has_terms() const;
  bool AvoidsTaintsOf(NodeId node) const {
    return CountSoftTaints(*pod_.request, ledger_.info(node).node()) > 0;
  }

  // Lowers each score by how far its node is behind the most preferred. Points are relative, so
  // `nodes` must be all those that the pod may take.
  void Apply(absl::Span<ScoredNode> nodes) const;

 private:
  using Nodes = absl::Span<const ScoredNode>;
  // One for each node, from 0 to 100.
  using Points = std::vector<int64_t>;

  Points RateTaints(Nodes nodes) const;
  Points RateNodeAffinity(Nodes nodes) const;
  Points RatePodAffinity(Nodes nodes) const;
  Points RateSpread(Nodes nodes) const;

  const Pod& pod_;
  const Ledger& ledger_;
  // Each pod counts as often as the weight of its term.
  std::vector<DomainCounts> attraction_;
};

}  // namespace berth

#endif  // BERTH_CORE_PLACEMENT_PREFERENCES_H_
