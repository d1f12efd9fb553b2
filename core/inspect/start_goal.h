#ifndef BERTH_CORE_INSPECT_START_GOAL_H_
#define BERTH_CORE_INSPECT_START_GOAL_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "berth/v1/refusal.pb.h"
#include "core/inspect/clearing.h"
#include "core/inspect/move_search.h"
#include "core/inspect/movers.h"

namespace berth {

// That a pending pod, or the gang that it is in, starts without evicting anybody for good.
class StartGoal final : public Goal {
 public:
  // `known` is pending and sound. All must outlive the goal.
  StartGoal(const KnownPod& known, const Pods& pods, Movers& movers);

  // Why it does not start as things are. Nothing if it does.
  std::optional<v1::Refusal> FindRefusal();

  Guess MakeGuess() override;
  std::optional<Relocation> Try(absl::Span<const Holder> moved) override;

 private:
  // The ways to seat one shape on one node.
  struct Ways {
    const Request* shape = nullptr;
    Revision revision = 0;
    Clearings clearings;
    // For each set, with its followers. Zero if they may not all move.
    std::vector<size_t> moves;
  };

  const Ways& WaysOn(NodeId node, const Pod& pod);
  bool NoNodeTakesTwo() const;
  std::optional<size_t> LeastMoves();
  bool SeatByMoving(const Member& member, const Domain& nodes, Transaction& transaction,
                    std::vector<Holder>& moved);
  std::optional<std::vector<Holder>> ClearFor(const Domain& nodes);

  Movers& movers_;
  const Context& context_;
  std::vector<Job> jobs_;
  Shortfall shortfall_;
  std::vector<Holder> holders_;
  // By node.
  std::vector<Ways> ways_;
  // Sets whose pods have been found to have no place.
  absl::flat_hash_set<std::vector<const Pod*>> dead_ends_;
};

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_START_GOAL_H_
