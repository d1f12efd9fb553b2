#include "tests/oracle/plain_scan.h"

#include <algorithm>
#include <optional>

namespace berth {

std::vector<ScoredNode> PlainScan(const Ledger& ledger, const Evaluator& evaluator, size_t limit) {
  std::vector<ScoredNode> best;
  for (NodeId node = 0; node < ledger.id_limit(); ++node) {
    const std::optional<int64_t> score = evaluator.Evaluate(node);
    if (!score) continue;
    const ScoredNode scored{node, *score};
    if (best.size() == limit) {
      if (!IsBetter(scored, best.back())) continue;
      best.pop_back();
    }
    best.insert(std::ranges::upper_bound(best, scored, IsBetter), scored);
  }
  return best;
}

}  // namespace berth
