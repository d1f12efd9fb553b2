#include "core/queue/defrag/move_search.h"

#include <numeric>
#include <utility>
#include <vector>

namespace berth {
namespace {

double Combinations(size_t limit, size_t size) {
  double count = 1;
  for (size_t i = 0; i < size; ++i) count = count * (limit - i) / (i + 1);
  return count;
}

}  // namespace

bool AnyCombination(size_t limit, size_t size,
                    absl::FunctionRef<bool(absl::Span<const size_t>)> visit) {
  if (size > limit) return false;
  std::vector<size_t> chosen(size);
  std::iota(chosen.begin(), chosen.end(), 0);
  while (!visit(chosen)) {
    size_t last = size;
    while (last > 0 && chosen[last - 1] == limit - size + last - 1) --last;
    if (last == 0) return false;
    std::iota(chosen.begin() + last - 1, chosen.end(), chosen[last - 1] + 1);
  }
  return true;
}

FewestMoves FindFewestMoves(Goal& goal, MovePlanner& planner) {
  Goal::Guess guess = goal.MakeGuess();
  FewestMoves best{std::move(guess.relocation), true};
  if (!guess.least_moves ||
      (best.relocation && best.relocation->moved.size() <= *guess.least_moves))
    return best;

  const std::vector<AssignedPod> all = planner.ListAll();
  const size_t to_beat = best.relocation ? best.relocation->moved.size() : all.size() + 1;
  const int64_t limit = planner.work() + kMaxMoveWork;
  for (size_t size = *guess.least_moves; size < to_beat; ++size) {
    best.is_proven = planner.work() + Combinations(all.size(), size) * (size + 2) <= limit;
    if (!best.is_proven) break;
    const bool is_over = AnyCombination(all.size(), size, [&](absl::Span<const size_t> positions) {
      best.is_proven = planner.work() <= limit;
      if (!best.is_proven) return true;
      planner.CountWork(1);
      std::vector<AssignedPod> chosen;
      for (const size_t position : positions) chosen.push_back(all[position]);
      // Skip a set that forces other pods to move, as it is tried later as a larger set.
      const std::optional<std::vector<AssignedPod>> moved = planner.WithFollowers(chosen);
      if (!moved || moved->size() > size) return false;
      std::optional<Relocation> found = goal.Try(*moved);
      if (!found) return false;
      best.relocation = std::move(found);
      return true;
    });
    if (is_over) break;
    best.is_proven = planner.work() <= limit;
  }
  return best;
}

}  // namespace berth
