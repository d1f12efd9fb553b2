#ifndef BERTH_CORE_INSPECT_FREE_NODES_GOAL_H_
#define BERTH_CORE_INSPECT_FREE_NODES_GOAL_H_

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "core/inspect/move_search.h"
#include "core/inspect/movers.h"

namespace berth {

// That some number of nodes with cards run nothing but the pods that every node has.
class FreeNodesGoal final : public Goal {
 public:
  // With a `model`, only nodes that have it count. `movers` must outlive the goal.
  FreeNodesGoal(size_t wanted, std::string_view model, Movers& movers);

  // The nodes that count, and whose pods may all move.
  size_t candidates() const { return candidates_.size(); }

  Guess MakeGuess() override;
  std::optional<Relocation> Try(absl::Span<const Holder> moved) override;

 private:
  struct Candidate {
    NodeId node = 0;
    std::vector<Holder> occupants;
  };

  // `chosen` are positions among the candidates.
  std::optional<Relocation> Free(absl::Span<const size_t> chosen, absl::Span<const Holder> moved);
  // The occupants of `count` candidates from `first` on.
  size_t SumOccupants(size_t first, size_t count) const;
  void Extend(std::vector<size_t>& chosen, const std::vector<Holder>& occupants,
              std::optional<Relocation>& best);

  const size_t wanted_;
  Movers& movers_;
  // The emptiest first.
  std::vector<Candidate> candidates_;
};

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_FREE_NODES_GOAL_H_
