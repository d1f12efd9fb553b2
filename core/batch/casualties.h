#ifndef BERTH_CORE_BATCH_CASUALTIES_H_
#define BERTH_CORE_BATCH_CASUALTIES_H_

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "core/batch/context.h"
#include "core/batch/job.h"
#include "core/batch/shares.h"
#include "core/ledger/transaction.h"

namespace berth {

// A job that wants others' room, and on which grounds.
struct Claimant {
  const Pod* pod = nullptr;
  int32_t priority = 0;
  bool by_priority = false;
  bool by_reclaim = false;
  // It has waited long enough to evict pods that are past their berth.dev/max-runtime.
  bool by_overrun = false;

  bool any() const { return by_priority || by_reclaim || by_overrun; }
};

// Of two sets of victims, the one whose most important pod matters less is cheaper, then the
// smaller.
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

// Why a pod may be evicted.
enum class Ground : uint8_t { kNone, kPriority, kReclaim, kOverrun };

struct Victim {
  Placed place;
  // False if it only goes with its gang.
  bool was_chosen = true;
  // It goes anyway, so it is only waited for.
  bool was_leaving = false;
  std::string reason;
  Ground ground = Ground::kNone;
};

// Who may be evicted, at what cost, and who has been in this round.
class Casualties {
 public:
  // All must outlive this.
  Casualties(const Context& context, const Shares& shares, Transaction& transaction)
      : context_(context), shares_(shares), transaction_(transaction) {}

  // Whether there are grounds against this pod, leaving aside its gang, budgets and guarantees.
  bool MayEvict(const Claimant& claimant, const Pod& pod) const;
  // The least that evicting the pod can add to a cost.
  EvictionCost LeastCostOf(const Pod& pod) const;

  // `chosen`, with the rest of each gang that it would take below its minimum.
  std::vector<Holder> WithGangs(absl::Span<const Holder> chosen);
  // Of `WithGangs(chosen)`. Nothing if they may not all go. No superset costs less, or may go then.
  std::optional<EvictionCost> CostOf(const Claimant& claimant, absl::Span<const Holder> chosen);

  // Takes `WithGangs(chosen)` out of the ledger, for the sake of `beneficiary`.
  void Evict(const Claimant& claimant, const Pod& beneficiary, absl::Span<const Holder> chosen);
  // Repeats an eviction that was rolled back.
  void Redo(Victim victim);

  // In the order of eviction.
  absl::Span<const Victim> victims() const { return victims_; }
  bool IsEvicted(const Pod& pod) const { return evicted_.contains(&pod); }
  // Forgets all but the first `count` victims. The trial must be rolled back to match.
  void RollBackTo(size_t count);

 private:
  Ground GroundFor(const Claimant& claimant, const Pod& pod) const;
  Shortfall& ShortfallOf(const Pod& member);
  Amounts CostToQueue(const Holder& holder) const;
  bool IsLeavingNode(const Pod& pod) const { return pod.bound && context_.roster.IsLeaving(pod); }
  Amounts Reopened(const std::string& queue, NodeId node, absl::Span<const Holder> gone) const;
  const Amounts& LeavingFrom(QueueId queue);
  bool QueuesCanGiveBack(const Claimant& claimant, absl::Span<const Holder> victims, size_t chosen);
  bool BudgetsAllow(absl::Span<const Holder> victims);
  std::string Reason(const Claimant& claimant, const Pod& beneficiary, const Pod& victim) const;
  void Count(const Victim& victim, int sign);

  const Context& context_;
  const Shares& shares_;
  Transaction& transaction_;
  std::vector<Victim> victims_;
  absl::flat_hash_set<const Pod*> evicted_;
  absl::flat_hash_map<const Gang*, Shortfall> shortfalls_;
  absl::flat_hash_map<const DisruptionBudget*, int32_t> disruptions_;
  // By queue, what pods that are leaving still hold in the ledger. Empty until it is first needed.
  std::vector<Amounts> leaving_;
};

}  // namespace berth

#endif  // BERTH_CORE_BATCH_CASUALTIES_H_
