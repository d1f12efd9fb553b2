#include "core/policy/lookahead/forecast.h"

#include <vector>

#include "core/fit/card_rules.h"

namespace berth {

Forecast::ForKind& Forecast::For(const Interned<DeviceKind>& kind) {
  std::unique_ptr<ForKind>& known = kinds_[kind.get()];
  if (known != nullptr) return *known;

  const Share& capacity = kind->capacity;
  std::vector<double> cards_taken;
  std::vector<int32_t> whole_cards;
  std::vector<FragmentationTable::Size> sizes;
  std::vector<HostStranding::HostRatio> ratios;
  for (const auto& [shape, weight] : histogram_.entries()) {
    const double frequency = weight / histogram_.total_weight();
    double& cards = cards_taken.emplace_back();
    int32_t& whole = whole_cards.emplace_back();
    for (const CardDemand& demand : shape->cards) {
      // An init container's share is soon given back.
      if (demand.vendor != kind->vendor || demand.role == ContainerRole::kInit) continue;
      const Share share = shape->card_policy.exclusive ? capacity : demand.ShareOf(*kind);
      const std::string& vendor = settings_.vendors[kind->vendor].name();
      if (CheckKind(demand, shape->FilterFor(demand.vendor), *kind, vendor) != kPasses ||
          CheckRoom(demand, false, capacity, capacity, demand.ShareOf(*kind)) != kPasses) {
        continue;
      }
      sizes.emplace_back(share, frequency);
      if (kind->FractionTaken(demand.ShareOf(*kind)) == 1) whole += demand.count;
      cards += demand.count * kind->FractionTaken(share);
    }
    if (cards == 0) continue;
    ratios.push_back(
        {shape->launch.cpu_millis / cards, shape->launch.memory_bytes / cards, frequency * cards});
  }
  known = std::make_unique<ForKind>(kind, std::move(cards_taken), std::move(whole_cards),
                                    FragmentationTable(*kind, sizes, discount_),
                                    HostStranding(std::move(ratios)));
  return *known;
}

}  // namespace berth
