#ifndef BERTH_CORE_BATCH_PREEMPTION_STATE_H_
#define BERTH_CORE_BATCH_PREEMPTION_STATE_H_

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "berth/v1/scheduler.pb.h"
#include "core/batch/cycle_context.h"
#include "core/batch/job.h"
#include "core/batch/queues.h"
#include "core/batch/shares.h"
#include "core/ledger/node_info.h"
#include "core/ledger/reservation.h"
#include "core/ledger/transaction.h"
#include "core/model/batch.h"
#include "core/model/pod.h"

namespace berth {

// A job that wants to evict, and the rules under which it may.
struct Preemptor {
  const Pod* pod = nullptr;
  int32_t priority = 0;
  bool by_priority = false;
  bool by_reclaim = false;
  // It has waited long enough to evict pods that are past their berth.dev/max-runtime.
  bool by_overrun = false;

  bool any() const { return by_priority || by_reclaim || by_overrun; }
};

// The cost of a set of victims. Sets compare by their most important pod, and then by their size.
struct EvictionCost {
  int64_t highest_rank = std::numeric_limits<int64_t>::min();
  int64_t pods = 0;

  EvictionCost& operator+=(const EvictionCost& other) {
    highest_rank = std::max(highest_rank, other.highest_rank);
    pods += other.pods;
    return *this;
  }
  auto operator<=>(const EvictionCost&) const = default;
};

struct Victim {
  Placement place;
  // False if it is evicted only because the rest of its gang is.
  bool was_chosen = true;
  // It was already leaving, so it is awaited and not evicted.
  bool was_leaving = false;
  std::string reason;
  v1::Eviction::Rule rule = v1::Eviction::RULE_UNSPECIFIED;
};

// Decides which pods may be evicted and at what cost, and records this cycle's victims.
class PreemptionState {
 public:
  // All must outlive this.
  PreemptionState(const CycleContext& context, const Shares& shares, Transaction& transaction)
      : context_(context), shares_(shares), transaction_(transaction) {}

  // Whether a rule allows evicting this pod, ignoring its gang, budgets and guarantees.
  bool MayEvict(const Preemptor& preemptor, const Pod& pod) const;
  // The least that evicting the pod can add to a cost.
  EvictionCost LeastCostOf(const Pod& pod) const;

  // `chosen`, with the rest of each gang that it would take below its minimum.
  std::vector<AssignedPod> WithGangs(absl::Span<const AssignedPod> chosen);
  // The cost of `WithGangs(chosen)`, or nothing if it may not be evicted. Adding pods never lowers
  // the cost, and never makes a forbidden set allowed.
  std::optional<EvictionCost> CostOf(const Preemptor& preemptor,
                                     absl::Span<const AssignedPod> chosen);

  // Takes `WithGangs(chosen)` out of the ledger, for the sake of `beneficiary`.
  void Evict(const Preemptor& preemptor, const Pod& beneficiary,
             absl::Span<const AssignedPod> chosen);
  // Spares the pods that this one counts on for its affinity or spread, as it cannot start yet.
  void SpareThoseNeededBy(const Pod& waiting);

  // Repeats an eviction that was rolled back.
  void Redo(Victim victim);

  // In the order of eviction.
  absl::Span<const Victim> victims() const { return victims_; }
  bool IsEvicted(const Pod& pod) const { return evicted_.contains(&pod); }
  // Forgets all but the first `count` victims. The transaction must be rolled back to match.
  void RollBackTo(size_t count);

 private:
  // RULE_UNSPECIFIED if there is none.
  v1::Eviction::Rule RuleFor(const Preemptor& preemptor, const Pod& pod) const;
  bool IsNeeded(const Preemptor& preemptor, const Pod& pod);
  MissingMembers& MissingFromGangOf(const Pod& member);
  Amounts CostToQueue(const AssignedPod& assigned_pod) const;
  bool IsLeavingNode(const Pod& pod) const { return pod.bound && context_.lister.IsLeaving(pod); }
  Amounts Reopened(const std::string& queue, NodeId node, absl::Span<const AssignedPod> gone) const;
  const Amounts& LeavingFrom(QueueId queue);
  bool QueuesCanGiveBack(const Preemptor& preemptor, absl::Span<const AssignedPod> victims,
                         size_t chosen);
  bool BudgetsAllow(absl::Span<const AssignedPod> victims);
  std::string Reason(const Preemptor& preemptor, const Pod& beneficiary, const Pod& victim) const;
  void Count(const Victim& victim, int sign);

  const CycleContext& context_;
  const Shares& shares_;
  Transaction& transaction_;
  std::vector<Victim> victims_;
  absl::flat_hash_set<const Pod*> evicted_;
  absl::flat_hash_map<const Gang*, MissingMembers> missing_by_gang_;
  absl::flat_hash_map<const DisruptionBudget*, int32_t> disruptions_;
  // By queue, what leaving pods still use in the ledger. Empty until it is first needed.
  std::vector<Amounts> leaving_;
  // One pod for each set of rules that counts on other pods. The nominated ones are added on first
  // use.
  absl::flat_hash_map<const PodConstraints*, const Pod*> waiting_;
  bool has_nominated_ = false;
};

}  // namespace berth

#endif  // BERTH_CORE_BATCH_PREEMPTION_STATE_H_
