#ifndef BERTH_CORE_INSPECT_FREE_NODES_GOAL_H_
#define BERTH_CORE_INSPECT_FREE_NODES_GOAL_H_

#include <optional>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "core/batch/job.h"
#include "core/ledger/node_info.h"
#include "core/queue/defrag/move_planner.h"
#include "core/queue/defrag/move_search.h"

namespace berth {

// The goal of emptying some nodes with cards, except for the pods that every node runs.
class FreeNodesGoal final : public Goal {
 public:
  // With a `model`, only nodes that have it count. `planner` must outlive the goal.
  FreeNodesGoal(size_t wanted, std::string_view model, MovePlanner& planner);

  // The nodes that count, and whose pods may all move.
  size_t candidates() const { return candidates_.size(); }

  Guess MakeGuess() override;
  std::optional<Relocation> Try(absl::Span<const AssignedPod> moved) override;

 private:
  struct Candidate {
    NodeId node = 0;
    std::vector<AssignedPod> occupants;
  };

  // `chosen` are positions among the candidates.
  std::optional<Relocation> Free(absl::Span<const size_t> chosen,
                                 absl::Span<const AssignedPod> moved);
  // The occupants of `count` candidates from `first` on.
  size_t SumOccupants(size_t first, size_t count) const;
  void Extend(std::vector<size_t>& chosen, const std::vector<AssignedPod>& occupants,
              std::optional<Relocation>& best);

  const size_t wanted_;
  MovePlanner& planner_;
  // The emptiest first.
  std::vector<Candidate> candidates_;
};

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_FREE_NODES_GOAL_H_
