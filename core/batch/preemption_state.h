#ifndef BERTH_CORE_BATCH_PREEMPTION_STATE_H_
#define BERTH_CORE_BATCH_PREEMPTION_STATE_H_

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/functional/function_ref.h"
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
  // Its victims are moved, and it has no claim on their room.
  bool only_moves = false;

  // With `by_reclaim`: its queue, the queue within which it reclaims, and what it is to use.
  QueueId queue = kRoot;
  QueueId scope = kRoot;
  Amounts wanted;
  // As in `Shares::Scope`.
  bool must_settle = false;
  // If above zero, its queue would borrow, and have this share. It then reclaims only pods that may
  // give way, from queues that keep at least as large a share.
  double balances_at = 0;

  // Preemptors of one shape that agree in this have the same possible victims.
  using Rights =
      std::tuple<std::string_view, int32_t, bool, bool, QueueId, double, std::vector<bool>>;
  Rights RightsIn(const Queues& queues) const;

  bool any() const { return by_priority || by_reclaim || by_overrun; }
};

// A pod that is still terminating this long after its grace period is stuck, and nobody waits for
// it.
inline constexpr absl::Duration kStuckAfter = absl::Minutes(1);

inline bool IsStuckTerminating(const Pod& pod, absl::Time now) {
  return now > pod.grace_end + kStuckAfter;
}

// Whether a controller would make the pod again. A manifest that was never applied has no uid, and
// is assumed to have one. It holds only for a pod that allows moves.
inline bool HasController(const Pod& pod) {
  return pod.uid.empty() || !pod.batch.disruption.controller_uid.empty();
}

// Whether the pod may give way to another queue's borrower now.
bool MayGiveWay(const Pod& pod, const CycleContext& context);

// The cost of a set of victims.
struct EvictionCost {
  int64_t highest_rank = std::numeric_limits<int64_t>::min();
  // Lone pods, and gangs that lose their minimum or their head.
  int64_t broken_jobs = 0;
  int64_t pods = 0;
  // The age of the oldest, give or take a constant.
  absl::Duration age = -absl::InfiniteDuration();
  // The sum of `Disruption::CostAt`.
  int64_t lost_work = 0;

  EvictionCost& operator+=(const EvictionCost& other) {
    highest_rank = std::max(highest_rank, other.highest_rank);
    broken_jobs += other.broken_jobs;
    pods += other.pods;
    age = std::max(age, other.age);
    lost_work += other.lost_work;
    return *this;
  }
  // Sets compare by these, in this order.
  auto Key() const {
    return std::tuple(highest_rank, broken_jobs > 0, lost_work, broken_jobs, pods, age);
  }
  auto operator<=>(const EvictionCost& other) const { return Key() <=> other.Key(); }
  bool operator==(const EvictionCost&) const = default;
};

struct Victim {
  Placement place;
  // False if it is evicted only because the rest of its gang is.
  bool was_chosen = true;
  // It was already leaving, so it is awaited and not evicted.
  bool was_leaving = false;
  std::string reason;
  v1::Eviction::Rule rule = v1::Eviction::RULE_UNSPECIFIED;
  // Set on as many of the victims that go together as there are jobs that they break.
  bool breaks_job = false;
};

// Decides which pods may be evicted and at what cost, and records this cycle's victims.
class PreemptionState {
 public:
  // All must outlive this.
  PreemptionState(const CycleContext& context, const Shares& shares, Transaction& transaction)
      : context_(context), shares_(shares), transaction_(transaction) {}

  // Whether a rule allows evicting this pod, ignoring its gang, budgets and guarantees.
  bool MayEvict(const Preemptor& preemptor, const Pod& pod) const;
  // No set of victims with this pod costs less.
  EvictionCost LeastCostOf(const Pod& pod);
  // The cost of the victims so far, from the one at `first` on.
  EvictionCost CostSince(size_t first);
  // If a disruption budget or a least run time has kept such a preemptor from a victim, says so.
  // Otherwise empty.
  std::string DescribeProtectionInTheWay(const Preemptor& preemptor) const;

  // `chosen`, with the rest of each gang or sub-group that it would take below its minimum.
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
  // Its queue loses no running pod on account of this one, which may never start. Nor is its gang
  // broken under it.
  void NotePlanned(const Placement& place);

  // Makes these pods no victims, until the next call.
  void SetAside(absl::flat_hash_set<const Pod*> pods) { set_aside_ = std::move(pods); }
  // Likewise for the pods of jobs that have fewer cards.
  void SetAsideJobsBelow(int64_t cards) { least_cards_ = cards; }
  // About how many cards its job has. A share counts as one.
  int64_t CardsOfJob(const Pod& pod) const;
  // Where the preemptor must still evict to keep within its share.
  std::optional<Queues::Excess> FindUnsettled(const Preemptor& preemptor) const;
  // Whether its queue borrows any of the cards that `cost` counts, or with `is_added` would.
  bool BorrowsCards(const Preemptor& preemptor, const Footprint& cost, bool is_added) const;
  // Counts the sets that were refused after earlier victims may have used up a budget or a queue's
  // surplus.
  int64_t shortfalls() const { return shortfalls_; }
  // Whether the job of these victims would keep its minimum if only they were spared.
  bool JobGoesOn(absl::Span<const Victim> spared);
  // Repeats an eviction that was rolled back.
  void Redo(Victim victim);

  // In the order of eviction.
  absl::Span<const Victim> victims() const { return victims_; }
  bool IsEvicted(const Pod& pod) const { return evicted_.contains(&pod); }
  // Forgets all but the first `count` victims. The transaction must be rolled back to match.
  void RollBackTo(size_t count);

 private:
  struct GangState {
    // When the cycle began, and now.
    MissingMembers at_first;
    MissingMembers missing;
    EvictionCost whole;
    // By policy and name.
    absl::flat_hash_map<std::pair<std::string_view, std::string_view>, std::vector<AssignedPod>>
        by_sub_group;
  };

  // Chosen victims with those that must follow them.
  struct Closure {
    std::vector<AssignedPod> victims;
    int64_t broken_jobs = 0;
    // One of the gangs that go whole has members on their way, which would then start alone.
    bool strands_members = false;
  };

  // RULE_UNSPECIFIED if there is none.
  v1::Eviction::Rule RuleFor(const Preemptor& preemptor, const Pod& pod) const;
  void NoteNominated();
  bool IsNeeded(const Preemptor& preemptor, const Pod& pod);
  GangState& StateOf(const Gang& gang);
  EvictionCost CostOfPod(const Pod& pod) const;
  bool EndsItsJob(const Pod& pod) const;
  Closure Close(absl::Span<const AssignedPod> chosen);
  void CloseGang(const Gang& gang, Closure& closure);
  void AddMembers(absl::Span<const AssignedPod> members, std::vector<AssignedPod>& victims) const;
  Amounts CostToQueue(const AssignedPod& assigned_pod) const;
  bool IsLeavingNode(const Pod& pod) const { return pod.bound && context_.lister.IsLeaving(pod); }
  Amounts Reopened(const std::string& queue, NodeId node, absl::Span<const AssignedPod> gone) const;
  void CountLeavingAndNominated();
  Amounts NotHeldBy(QueueId queue);
  bool QueuesCanGiveBack(const Preemptor& preemptor, absl::Span<const AssignedPod> victims,
                         size_t chosen);
  absl::Duration LeastRunTime(const Preemptor& preemptor, const Pod& pod) const;
  bool HaveRunLongEnough(const Preemptor& preemptor, absl::Span<const AssignedPod> victims);
  void NoteProtected(const Preemptor& preemptor, const Pod& pod);
  bool BudgetsAllow(const Preemptor& preemptor, absl::Span<const AssignedPod> victims);
  std::string Reason(const Preemptor& preemptor, const Pod& beneficiary, const Pod& victim) const;
  void Count(const Victim& victim, int sign);

  const CycleContext& context_;
  const Shares& shares_;
  Transaction& transaction_;
  std::vector<Victim> victims_;
  absl::flat_hash_set<const Pod*> evicted_;
  absl::flat_hash_set<const Pod*> set_aside_;
  int64_t least_cards_ = 0;
  int64_t shortfalls_ = 0;
  absl::node_hash_map<const Gang*, GangState> gangs_;
  // By the preemptor's shape and rights, as such preemptors share their searches.
  absl::flat_hash_map<std::pair<const Request*, Preemptor::Rights>, const Pod*> protected_;
  absl::flat_hash_map<const DisruptionBudget*, int32_t> disruptions_;
  // By queue, what the leaving and nominated pods under it use in the ledger. Empty until it is
  // first needed.
  std::vector<Amounts> leaving_;
  // Likewise for the pods that this cycle has placed.
  std::vector<Amounts> planned_;
  // One pod for each set of rules that counts on other pods. The nominated ones are added on first
  // use.
  absl::flat_hash_map<const PodConstraints*, const Pod*> waiting_;
  // The gangs that have nominated or planned members. Likewise.
  absl::flat_hash_set<std::string> starting_;
  bool has_nominated_ = false;
};

}  // namespace berth

#endif  // BERTH_CORE_BATCH_PREEMPTION_STATE_H_
