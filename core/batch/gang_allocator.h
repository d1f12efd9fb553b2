#ifndef BERTH_CORE_BATCH_GANG_ALLOCATOR_H_
#define BERTH_CORE_BATCH_GANG_ALLOCATOR_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "core/batch/cycle_context.h"
#include "core/batch/job.h"
#include "core/batch/preemption_state.h"
#include "core/batch/queues.h"
#include "core/batch/topology.h"
#include "core/batch/unit.h"
#include "core/batch/victim_finder.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/ledger/reservation.h"
#include "core/ledger/transaction.h"
#include "core/model/pod.h"
#include "core/placement/evaluator.h"

namespace berth {

// Allocates one unit in the ledger, and evicts the victims that it needs.
class GangAllocator {
 public:
  struct PlacedMember {
    const Member* member;
    NodeId node;
  };

  struct Attempt {
    bool succeeded = false;
    // After a failure, those that found room.
    std::vector<PlacedMember> placed;
    // After a failure, one of these says why.
    const Member* unfit = nullptr;
    std::optional<Queues::Excess> excess;
    EvictionCost cost;
  };

  // A point to roll back to.
  struct Mark {
    size_t steps;
    size_t victims;
  };

  // The arguments must outlive the allocator.
  GangAllocator(const CycleContext& context, PreemptionState& preemption, Transaction& transaction)
      : context_(context),
        preemption_(preemption),
        transaction_(transaction),
        finder_(context, preemption) {}

  // A null `domain` means all nodes. Its changes stay in the transaction even if it fails, so that
  // the failure can be explained.
  Attempt Place(const Unit& unit, const Domain* domain, bool may_evict);

  // Places the unit on its reservation, if all of that is free. A failure changes nothing.
  Attempt PlaceAsReserved(const Unit& unit, const Reservation* reservation);

  // Places each member on its planned node, and evicts what is in its way there.
  Attempt PlaceOnNodes(const Unit& unit, absl::Span<const Placement> plan);

  // The first limit of its queue that an attempt in the ledger exceeds.
  std::optional<Queues::Excess> FindExcess(const Unit& unit, const Attempt& attempt) const;
  // The pods that the preemptor may evict, each on its own, with the rank of its cost.
  absl::flat_hash_map<const Pod*, int64_t> ListEvictable(const Preemptor& preemptor);
  // The lowest rank of a possible victim in the domain.
  int64_t LowestRankIn(const Domain& domain);
  // Spares the victims since `start` that a successful attempt can do without, on the same nodes.
  void Reprieve(const Unit& unit, Mark start, Attempt& attempt);
  // Takes the stand-ins out of a successful attempt, and spares the victims that the unit and its
  // promise can do without. Nothing would keep their room, and the followers can evict them. The
  // stand-ins that still have room stay in the ledger.
  void LeaveOutStandIns(const Unit& unit, Mark start, Attempt& attempt);
  // Spares the victims that were only in the way with a promise, or by filling the unit's share. It
  // is enough that it could evict them: they then wait for their promise, or are the borrowers.
  void SpareOutranked(Unit unit, Mark start, Attempt& attempt);
  // Whether some victim goes only to keep the unit's queue within its share, and would just start
  // again. If so, the attempt must be rolled back.
  bool EvictsOnlyToSettle(const Unit& unit, Mark start, Attempt& attempt);
  // Calls `place`. If that breaks several jobs, it tries whether fewer, larger ones will do.
  Attempt BreakFewestJobs(absl::FunctionRef<Attempt()> place);
  // Calls `place`. If that fails as its first victims used up a budget or a queue's surplus, it
  // tries again without those.
  Attempt RetryWithOtherVictims(absl::FunctionRef<Attempt()> place);

  Mark Here() const { return {transaction_.size(), preemption_.victims().size()}; }
  void RollBackTo(Mark mark);
  // As in `ClaimContext`, for the members that are placed until the next call.
  void SetCombination(size_t combination) { combination_ = combination; }
  // Until the next call, each member keeps to the models of which its queue is still owed enough.
  void KeepToOwedModels(bool keeps) { keeps_to_owed_models_ = keeps; }
  // Likewise for the models on which preemption could bring its queue within its limit. The unit
  // must have a payer.
  void KeepToAffordableModels(bool keeps) { keeps_to_affordable_models_ = keeps; }
  // Whether an attempt in the ledger has reclaimed, and yet leaves its queue a borrower of the
  // cards that it took. Those would then be reclaimed in turn.
  bool ReclaimsToBorrow(const Unit& unit, Mark start, const Attempt& attempt) const;
  // Call before a domain that `Place` was given is destroyed.
  void ForgetDomains() { finder_.Forget(); }

 private:
  // What is cached during one pass over a unit's members.
  struct DomainScores {
    // The scores of one shape on the nodes of the domain.
    const Pod* like = nullptr;
    ModelRanks ranks;
    Revision revision = 0;
    std::vector<std::optional<int64_t>> scores;
  };

  enum class Pass : uint8_t { kFreeRoomOnly, kBeforeEvicting, kEvicting };

  std::vector<const Member*> PlaceMembers(const Unit& unit,
                                          const std::vector<const Member*>& members,
                                          const Domain* domain, Pass pass, MissingMembers& missing,
                                          Attempt& attempt);
  std::optional<NodeId> BestInDomain(const Member& member, const Evaluator& evaluator,
                                     const Domain& domain, DomainScores& scores_seen) const;
  std::optional<NodeId> PlaceInFreeRoom(const Member& member, const Domain* domain,
                                        DomainScores& scores_seen);
  std::optional<NodeId> PlaceByEviction(const Unit& unit, const Member& member,
                                        const Domain* domain);
  NodeId Allocate(const Member& member, const Evaluator& evaluator, NodeId chosen,
                  absl::FunctionRef<bool(NodeId)> allowed);
  Member WithOwedModels(const Unit& unit, Member member) const;
  Member WithAffordableModels(const Unit& unit, Member member) const;
  Footprint CostOf(const Attempt& attempt) const;
  bool PlaceOn(const Member& member, NodeId node);
  void SetAside(absl::flat_hash_set<const Pod*> pods);
  Attempt PlaceOnce(const Unit& unit, const Domain* domain, bool may_evict);
  bool Finish(const Unit& unit, const Domain* domain, bool may_evict, Mark start, Attempt& attempt);
  void ListByCost();
  bool EvictForLimit(const Unit& unit, const Queues::Excess& excess, size_t& next);
  bool Replay(const Unit& unit, const Domain* domain, absl::Span<const AssignedPod> victims,
              Attempt& attempt);
  std::vector<AssignedPod> ChosenSince(Mark start) const;
  void Reprieve(const Unit& unit, const Domain* domain, Mark start, Attempt& attempt);

  const CycleContext& context_;
  PreemptionState& preemption_;
  Transaction& transaction_;
  VictimFinder finder_;
  int fruitless_searches_ = 0;
  // Every pod that may be evicted at all, cheapest first. Listed on first use.
  std::optional<std::vector<AssignedPod>> by_cost_;
  size_t combination_ = 0;
  bool keeps_to_owed_models_ = false;
  bool keeps_to_affordable_models_ = false;
};

}  // namespace berth

#endif  // BERTH_CORE_BATCH_GANG_ALLOCATOR_H_
