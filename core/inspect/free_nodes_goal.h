#ifndef BERTH_CORE_INSPECT_FREE_NODES_GOAL_H_
#define BERTH_CORE_INSPECT_FREE_NODES_GOAL_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/types/span.h"
#include "core/batch/job.h"
#include "core/ledger/node_info.h"
#include "core/queue/defrag/move_planner.h"
#include "core/queue/defrag/move_search.h"

namespace berth {

// The goal of emptying some nodes with cards, except for the pods that every node runs.
class FreeNodesGoal final : public Goal {
 public:
  // With a `model`, only nodes that have it count. With a `label`, the nodes must share a value of
  // it. `planner` must outlive the goal.
  FreeNodesGoal(size_t wanted, std::string_view model, std::string_view label,
                MovePlanner& planner);

  // The most nodes of one domain that count, and whose pods may all move.
  size_t candidates() const { return most_candidates_; }

  Guess MakeGuess() override;
  std::optional<Relocation> Try(absl::Span<const AssignedPod> moved) override;

  // Enough nodes of one domain, with as few pods that may not move as there can be.
  struct Nearest {
    // Empty if no domain has enough nodes that count.
    std::vector<NodeId> nodes;
    std::vector<AssignedPod> occupants;
  };
  Nearest FindNearest();

 private:
  struct Candidate {
    NodeId node = 0;
    std::vector<AssignedPod> occupants;
  };
  // Of one domain, the emptiest first.
  using Candidates = std::vector<Candidate>;
  using Chosen = std::vector<const Candidate*>;

  // The occupants of `count` candidates from `first` on.
  static size_t SumOccupants(const Candidates& candidates, size_t first, size_t count);
  std::optional<Relocation> Free(const Chosen& chosen, absl::Span<const AssignedPod> moved);
  void TryEmptiest(const Candidates& candidates, std::optional<Relocation>& best);
  void Extend(const Candidates& candidates, size_t first, Chosen& chosen,
              const std::vector<AssignedPod>& occupants, std::optional<Relocation>& best);

  const size_t wanted_;
  MovePlanner& planner_;
  // The nodes that count, by domain.
  absl::btree_map<std::string, Candidates> counted_;
  // Of the domains that have enough, those whose pods may all move. The emptiest domain is first.
  std::vector<Candidates> domains_;
  size_t most_candidates_ = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_FREE_NODES_GOAL_H_
