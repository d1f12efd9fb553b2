#include "core/placement/node_filter.h"

#include <string_view>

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

bool NodeFilter::AdmitsSlowly(const NodeInfo& info, Obstacles* obstacles) const {
  if (!info.present()) return false;
  if (!rules_.why_not_ready().empty()) return Refuse(rules_.not_ready(), obstacles);
  return ((takes_any_node_ && info.unrestricted()) || NodeAdmits(*pod_.request, info, obstacles)) &&
         rules_.Admit(info, obstacles);
}

NodeFilter::ScanResult NodeFilter::Scan(const Ledger& ledger, const std::vector<NodeId>* among,
                                        size_t enough) const {
  ScanResult result;
  Obstacles obstacles;
  const size_t count = among != nullptr ? among->size() : ledger.id_limit();
  const auto info_at = [&](size_t i) -> const NodeInfo& {
    return ledger.info(among != nullptr ? (*among)[i] : i);
  };
  for (size_t i = 0; i < count && result.feasible.size() < enough; ++i) {
    if (i + 1 < count) info_at(i + 1).Prefetch();
    if (Check(info_at(i), &obstacles) != nullptr) result.feasible.push_back(info_at(i).id());
  }
  result.refusal = std::move(obstacles).ToRefusal();
  return result;
}

}  // namespace berth
