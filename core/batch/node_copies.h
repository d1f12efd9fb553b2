#ifndef BERTH_CORE_BATCH_NODE_COPIES_H_
#define BERTH_CORE_BATCH_NODE_COPIES_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "core/batch/cycle_context.h"
#include "core/batch/job.h"
#include "core/fit/cluster_rules.h"
#include "core/ledger/ledger.h"

namespace berth {

// Copies of nodes with only the pods that stay, on which a job's members are placed on trial.
class NodeCopies {
 public:
  enum class Scope : uint8_t {
    // The cluster as it is. `stays` must be true of every pod.
    kNow,
    // Pods leave only the nodes that the job takes.
    kOthersStay,
    kOthersLeave,
  };

  // What a node refuses: the shape of a member, its constraints, or something of its own such as a
  // claim.
  enum class Misfit : uint8_t { kNone, kShape, kConstraints, kThisPod };

  // The cards to try first, each as a container and a position on the node.
  using Cards = std::vector<std::pair<int32_t, int32_t>>;

  // `member` is any pod of the job. The arguments must outlive this, and the ledger must not
  // change.
  NodeCopies(const CycleContext& context, const Pod& member,
             absl::FunctionRef<bool(const Pod&)> stays, Scope scope);

  const NodeInfo& info(NodeId node) { return CopyOf(node).info; }

  // As in `ClaimContext`, for the members placed from now on.
  void SetCombination(size_t combination) { combination_ = combination; }
  Misfit Place(const Member& member, NodeId node, const Cards& cards = {});
  // In the order placed. Their kind is that of a starving job's reservation.
  const std::vector<Placement>& places() const { return places_; }
  // Takes back all but the first `count`.
  void RollBackTo(size_t count);

 private:
  struct Copy {
    NodeInfo info;
    // The members of the job that are on it.
    int32_t members = 0;
  };

  Copy& CopyOf(NodeId node);
  void CountMember(Copy& copy, int sign);
  void Count(const Placement& place, int sign);

  const CycleContext& context_;
  absl::FunctionRef<bool(const Pod&)> stays_;
  Scope scope_;
  QuotaUsage quota_;
  ClusterRules::Future future_;
  ClaimIndex claims_;
  size_t combination_ = 0;
  absl::node_hash_map<NodeId, Copy> copies_;
  std::vector<Placement> places_;
};

}  // namespace berth

#endif  // BERTH_CORE_BATCH_NODE_COPIES_H_
