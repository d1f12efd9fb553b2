#include "core/placement/node_filter.h"

#include <algorithm>

#include "core/policy/best_fit.h"

namespace berth {

const CardPolicy& NodeFilter::AnyCard() {
  static const auto& policy = *new BestFitCard();
  return policy;
}

std::optional<Placement> NodeFilter::Place(std::shared_ptr<const Pod> pod,
                                           const NodeInfo& info) const {
  const Assignment* assignment = Check(info);
  if (assignment == nullptr) return std::nullopt;
  return Placement{info.id(), MakeAllocation(std::move(pod), info, *assignment)};
}

NodeFilter::ScanResult NodeFilter::Scan(const Ledger& ledger, const std::vector<NodeId>* among,
                                        size_t enough) const {
  ScanResult result;
  Obstacles obstacles;
  const bool takes_any_node = TakesAnyNode(*pod_.request);
  for (NodeId node = 0; node < ledger.id_limit() && result.feasible.size() < enough; ++node) {
    if (among != nullptr && !std::ranges::binary_search(*among, node)) continue;
    if (node + 1 < ledger.id_limit()) ledger.info(node + 1).Prefetch();
    const NodeInfo& info = ledger.info(node);
    const bool admits = takes_any_node && ledger.headroom(node).unrestricted;
    if ((admits ? CheckRoom(info, &obstacles) : Check(info, &obstacles)) != nullptr) {
      result.feasible.push_back(node);
    }
  }
  result.refusal = std::move(obstacles).ToRefusal();
  return result;
}

}  // namespace berth
