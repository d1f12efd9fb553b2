#ifndef BERTH_CORE_QUEUE_DEFRAG_MOVE_PLANNER_H_
#define BERTH_CORE_QUEUE_DEFRAG_MOVE_PLANNER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "core/batch/cycle_context.h"
#include "core/batch/job.h"
#include "core/batch/preemption_state.h"
#include "core/batch/shares.h"
#include "core/cache/cache_lister.h"
#include "core/ledger/node_info.h"
#include "core/ledger/reservation.h"
#include "core/ledger/transaction.h"
#include "core/model/pod.h"
#include "core/queue/cluster.h"

namespace berth {

// Limits on `MovePlanner::work`: a few seconds' worth for each of the two parts of a question's
// search, and far less for a search that holds up scheduling.
inline constexpr int64_t kMaxMoveWork = 150'000;
inline constexpr int64_t kMaxLiveMoveWork = 5'000;

// Pods that leave their places, and where each would start again.
struct Relocation {
  std::vector<AssignedPod> moved;
  // In the same order.
  std::vector<Placement> places;
  // The places of the pods that the moves let start.
  std::vector<Placement> starts;
  // The nodes that the moves empty.
  std::vector<NodeId> freed;
};

// Decides which pods may move, and where they would go. Pods are protected as in preemption, and
// placed as in a scheduling cycle.
//
// While it exists, lookahead's prices are frozen, so that an answer does not depend on earlier
// questions.
class MovePlanner {
 public:
  enum class Consent : uint8_t {
    // For advice, on a copy of the cluster. Terminating pods are out of the ledger meanwhile.
    kNotNeeded,
    // Only pods that allow moves: at this time, or soon.
    kNow,
    kLater,
  };

  // `beneficiary` may be null for advice. If not, no pod of higher priority moves, as it would take
  // its turn first, and none of its own gang.
  MovePlanner(Cluster& cluster, const Pod* beneficiary, absl::Time now,
              Consent consent = Consent::kNotNeeded);

  const CycleContext& context() const { return context_; }
  CacheLister& lister() { return lister_; }

  // Whether the pod may move, with the rest of its gang if that must follow.
  bool MayMove(const AssignedPod& assigned_pod);
  // All such pods, by node and then by name.
  std::vector<AssignedPod> ListAll();
  // `chosen` and the gangs that must follow. Nothing if they may not all move.
  std::optional<std::vector<AssignedPod>> WithFollowers(absl::Span<const AssignedPod> chosen);
  // Why `WithFollowers` refuses them, in words about the last one. For advice only.
  std::string WhyNotMoved(absl::Span<const AssignedPod> chosen);

  // `moved` must be out of the ledger, which this leaves unchanged. It does not set the result's
  // `starts` or `freed`. `except_nodes` may be null.
  std::optional<Relocation> Reschedule(std::vector<AssignedPod> moved,
                                       const absl::flat_hash_set<std::string>* except_nodes);
  // Likewise, but gives the pods for which `Reschedule` finds no place.
  absl::flat_hash_set<const Pod*> ListWithoutPlace(
      std::vector<AssignedPod> moved, const absl::flat_hash_set<std::string>* except_nodes);

  // A rough count of the pods that have been tried, by which searches limit themselves.
  int64_t work() const { return work_; }
  bool is_live() const { return consent_ != Consent::kNotNeeded; }
  int64_t max_work() const { return is_live() ? kMaxLiveMoveWork : kMaxMoveWork; }
  void CountWork(int64_t amount) { work_ += amount; }

 private:
  struct Successor {
    // Null if no controller would recreate the pod, if a volume ties it to its node, or if the
    // engine cannot tell where it would fit.
    std::shared_ptr<const Pod> pod;
    std::string why_none;
  };

  const Successor& SuccessorTo(const Pod& pod);
  Successor MakeSuccessor(const Pod& pod);
  // Empty unless something of the pod's own keeps it from moving.
  std::string WhyItStays(const Pod& pod);
  // A pod that finds no place has one with no allocation.
  Relocation FindPlaces(std::vector<AssignedPod> moved,
                        const absl::flat_hash_set<std::string>* except_nodes);
  bool Consents(const Pod& pod);

  Cluster& cluster_;
  const Consent consent_;
  CacheLister lister_;
  const CycleContext context_;
  const Pod* const beneficiary_;
  const Pod mover_;
  const Preemptor preemptor_;
  Transaction departures_;
  const Shares shares_;
  PreemptionState preemption_;
  absl::flat_hash_map<const Pod*, Successor> successors_;
  absl::flat_hash_map<const Pod*, bool> may_move_;
  int64_t work_ = 0;
};

// Takes the pods out of the ledger for as long as `transaction` is open.
void RemoveFromLedger(absl::Span<const AssignedPod> pods, Transaction& transaction);

// Whether `a` has fewer places than `b`, and so should choose first.
bool IsLarger(const Pod& a, const Pod& b);

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_DEFRAG_MOVE_PLANNER_H_
