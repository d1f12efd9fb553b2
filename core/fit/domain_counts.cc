#include "core/fit/domain_counts.h"

#include <algorithm>

namespace berth {

void ForEachSelected(const PodSelector& selector, const Ledger& ledger, const PodIndex& pods,
                     absl::FunctionRef<void(const Pod& example, const CountsByNode&)> visit) {
  pods.ForEachGroup(selector, [&](const Pod& example, const CountsByNode& counts) {
    if (ledger.Selects(selector, example)) visit(example, counts);
  });
}

DomainCounts& CountsFor(const std::string& key, const Ledger& ledger,
                        std::vector<DomainCounts>& all) {
  const auto found = std::ranges::find(all, key, &DomainCounts::key);
  return found != all.end() ? *found : all.emplace_back(key, ledger);
}

}  // namespace berth
