#include "tests/oracle/plain_scan.h"

#include <algorithm>
#include <optional>

namespace berth {

std::vector<Offer> PlainScan(const Ledger& ledger, Evaluator& evaluator, size_t limit) {
  std::vector<Offer> best;
  for (NodeId node = 0; node < ledger.id_limit(); ++node) {
    const std::optional<int64_t> score = evaluator.Evaluate(node);
    if (!score) continue;
    const Offer offer{node, *score};
    if (best.size() == limit) {
      if (!IsBetter(offer, best.back())) continue;
      best.pop_back();
    }
    best.insert(std::ranges::upper_bound(best, offer, IsBetter), offer);
  }
  return best;
}

}  // namespace berth
