#ifndef BERTH_CORE_BATCH_SEATER_H_
#define BERTH_CORE_BATCH_SEATER_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "core/batch/casualties.h"
#include "core/batch/context.h"
#include "core/batch/crowding.h"
#include "core/batch/job.h"
#include "core/batch/topology.h"
#include "core/batch/victim_finder.h"
#include "core/ledger/transaction.h"

namespace berth {

// Pods that start together or not at all.
struct Unit {
  // Those that may be chosen, in the order to try them.
  std::vector<const Member*> candidates;
  Shortfall shortfall;
  std::optional<QueueId> queue;
  // Its grounds may all be unset.
  Claimant claimant;
};

// Books one unit, with the evictions that it needs.
class Seater {
 public:
  struct Seated {
    const Member* member;
    NodeId node;
  };

  struct Attempt {
    bool succeeded = false;
    // After a failure, those that found room.
    std::vector<Seated> seated;
    // After a failure, one of these says why.
    const Member* misfit = nullptr;
    std::optional<Queues::Excess> excess;
    EvictionCost cost;
  };

  // A point to come back to.
  struct Mark {
    size_t steps;
    size_t victims;
  };

  // All must outlive the seater.
  Seater(const Context& context, Casualties& casualties, Transaction& transaction)
      : context_(context),
        casualties_(casualties),
        transaction_(transaction),
        finder_(context, casualties) {}

  // `domain` may be null, for all nodes. It leaves its work in the trial even if it fails, so that
  // the failure can be explained.
  Attempt Place(const Unit& unit, const Domain* domain, bool may_evict);

  // Takes the room that has been held for the unit, if all of it is free. A failure leaves nothing.
  Attempt SeatInHeldRoom(const Unit& unit, absl::Span<const Placed> held);

  Mark Here() const { return {transaction_.size(), casualties_.victims().size()}; }
  void RollBackTo(Mark mark);

 private:
  // What one pass over a unit's members has learnt.
  struct Survey {
    Crowding crowding;
    // The scores of one shape on the nodes of the domain.
    const Pod* like = nullptr;
    Revision revision = 0;
    std::vector<std::optional<int64_t>> scores;
  };

  enum class Effort : uint8_t { kFreeRoomOnly, kBeforeEvicting, kEvicting };

  std::vector<const Member*> Sweep(const Unit& unit, const std::vector<const Member*>& members,
                                   const Domain* domain, Effort effort, Shortfall& shortfall,
                                   Attempt& attempt);
  const Domain& NodesOf(const Domain* domain);
  std::optional<NodeId> BestInDomain(const Member& member, Evaluator& evaluator,
                                     const Domain& domain, Survey& survey) const;
  std::optional<NodeId> PlaceInFreeRoom(const Member& member, const Domain* domain, Survey& survey);
  std::optional<NodeId> PlaceByEviction(const Unit& unit, const Member& member,
                                        const Domain* domain, Crowding& crowding);
  NodeId Book(const Member& member, Evaluator& evaluator, NodeId chosen,
              absl::FunctionRef<bool(NodeId)> allowed);
  bool PlaceOn(const Member& member, NodeId node);
  std::optional<Queues::Excess> FindExcess(const Unit& unit, const Attempt& attempt) const;
  bool EvictForLimit(const Unit& unit, const Queues::Excess& excess, size_t& next);
  bool Replay(const Unit& unit, const Domain* domain, absl::Span<const Holder> victims,
              Attempt& attempt);
  void Reprieve(const Unit& unit, const Domain* domain, Mark start, Attempt& attempt);

  const Context& context_;
  Casualties& casualties_;
  Transaction& transaction_;
  VictimFinder finder_;
  // Listed on first use.
  Domain every_node_;
  // Every pod that may be evicted at all, cheapest first. Listed on first use.
  std::optional<std::vector<Holder>> by_cost_;
};

}  // namespace berth

#endif  // BERTH_CORE_BATCH_SEATER_H_
