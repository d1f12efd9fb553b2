#ifndef BERTH_CORE_FIT_TOPOLOGY_SPREAD_H_
#define BERTH_CORE_FIT_TOPOLOGY_SPREAD_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "core/fit/domain_counts.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_columns.h"
#include "core/ledger/node_info.h"
#include "core/ledger/pod_index.h"
#include "core/model/constraints.h"
#include "core/model/obstacles.h"
#include "core/model/pod.h"

namespace berth {

// The counts behind one pod's spread constraints of one mode, as in kube-scheduler's
// PodTopologySpread.
class SpreadCounts {
 public:
  // Counts the pods of `pods`. The constraints and the ledger must outlive this.
  SpreadCounts(const Pod& pod, absl::Span<const SpreadConstraint> constraints, const Ledger& ledger,
               const PodIndex& pods);

  absl::Span<const SpreadConstraint> constraints() const { return constraints_; }
  // These take a position in `constraints()`.
  const DomainCounts& operator[](size_t i) const { return counts_[i]; }
  // Whether the node and its pods count.
  bool Includes(size_t i, NodeId node) const;
  bool Counts(size_t i, const Pod& other) const {
    return !other.terminating && ledger_.Selects(constraints_[i].pods, other);
  }

  // The first label of any constraint that the node lacks. Null if it has them all.
  const std::string* FindMissingLabel(NodeId node) const;

 private:
  absl::Span<const SpreadConstraint> constraints_;
  const Ledger& ledger_;
  // Null if no constraint leaves any node out.
  std::shared_ptr<const NodeColumn> traits_;
  std::vector<DomainCounts> counts_;
};

// One pod's DoNotSchedule constraints. They must hold both with and without the reservations.
class SpreadRule {
 public:
  SpreadRule(const Pod& pod, const Ledger& ledger, const PodIndex& pods);

  bool HasLabels(const NodeInfo& info, Obstacles* obstacles) const;
  bool Check(const NodeInfo& info, Departures gone, Obstacles* obstacles) const;

 private:
  // The fewest pods that any domain has.
  struct Fewest {
    int32_t assigned = 0;
    int32_t all = 0;
  };

  SpreadCounts counts_;
  // By constraint.
  std::vector<Fewest> fewest_;
};

}  // namespace berth

#endif  // BERTH_CORE_FIT_TOPOLOGY_SPREAD_H_
