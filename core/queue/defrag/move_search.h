#ifndef BERTH_CORE_QUEUE_DEFRAG_MOVE_SEARCH_H_
#define BERTH_CORE_QUEUE_DEFRAG_MOVE_SEARCH_H_

#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "core/batch/job.h"
#include "core/queue/defrag/move_planner.h"

namespace berth {

// The outcome that moving pods should achieve.
class Goal {
 public:
  // What a goal's own, quick search has found.
  struct Guess {
    std::optional<Relocation> relocation;
    // A lower bound on the moves needed. Nothing if the goal cannot be reached.
    std::optional<size_t> least_moves;
  };

  virtual ~Goal() = default;

  virtual Guess MakeGuess() = 0;
  // The relocation, if moving exactly these pods reaches the goal.
  virtual std::optional<Relocation> Try(absl::Span<const AssignedPod> moved) = 0;
};

struct FewestMoves {
  std::optional<Relocation> relocation;
  bool is_proven = false;
};

// Takes the goal's guess, and then tries every smaller set of pods for as long as there are few
// enough. That also finds chains, in which one pod moves only to make room for another.
FewestMoves FindFewestMoves(Goal& goal, MovePlanner& planner);

// Calls `visit` with each combination of `size` numbers below `limit`, until it returns true.
// Returns whether it did.
bool AnyCombination(size_t limit, size_t size,
                    absl::FunctionRef<bool(absl::Span<const size_t>)> visit);

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_DEFRAG_MOVE_SEARCH_H_
