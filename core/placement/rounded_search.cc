#include "core/placement/rounded_search.h"

#include <algorithm>
#include <bit>

namespace berth {
namespace {

int64_t RoundDown(int64_t amount) {
  constexpr int kBitsKept = 3;
  const int dropped = std::max<int>(std::bit_width(static_cast<uint64_t>(amount)) - kBitsKept, 0);
  return amount >> dropped << dropped;
}

}  // namespace

Request Rounded(Request request) {
  request.launch.cpu_millis = RoundDown(request.launch.cpu_millis);
  request.launch.memory_bytes = RoundDown(request.launch.memory_bytes);
  return request;
}

std::optional<std::vector<ScoredNode>> BestByRounded(const Evaluator& exact,
                                                     const Evaluator& rounded, int64_t most_gain,
                                                     Index& index, uint64_t generation,
                                                     size_t limit, size_t depth) {
  std::vector<ScoredNode> best;
  size_t next = 0;
  for (size_t count = limit + (most_gain > 0 ? 1 : 0); count <= depth; count *= 4) {
    const std::vector<ScoredNode> bounds = index.Best(rounded, generation, count);
    for (; next < bounds.size(); ++next) {
      const auto [node, bound] = bounds[next];
      if (const std::optional<int64_t> score = exact.Evaluate(node)) {
        const ScoredNode scored{node, *score};
        best.insert(std::ranges::upper_bound(best, scored, IsBetter), scored);
        if (best.size() > limit) best.pop_back();
      }
      // Each later node ranks below this one's limit.
      if (best.size() == limit && !IsBetter({node, bound + most_gain}, best.back())) return best;
    }
    if (bounds.size() < count) return best;
  }
  return std::nullopt;
}

}  // namespace berth
