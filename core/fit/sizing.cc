#include "core/fit/sizing.h"

#include <algorithm>

namespace berth {

Sizing Sizing::Of(const CardDemand& demand, const CardFilter* filter, const DeviceKind& kind,
                  std::string_view vendor) {
  if (kind.vendor != demand.vendor) return {&kind, v1::Obstacle::CODE_NO_CARDS};
  Sizing sizing{&kind, CheckKind(demand, filter, kind, vendor), demand.ShareOf(kind)};
  if (kind.capacity.slices != 0) sizing.cuts.reserve(kMaxSlices);
  for (const Profile& profile : kind.profiles.list()) {
    if (!demand.Accepts(profile, kind)) continue;
    for (const Slices placement : profile.placements) {
      const auto is_within = [&](const Share& cut) { return Includes(placement, cut.slices); };
      if (std::ranges::any_of(sizing.cuts, is_within)) continue;
      sizing.cuts.emplace_back(profile.share).slices = placement;
    }
  }
  return sizing;
}

const Share& Sizing::BestCut(Slices free) const {
  const Share* best = nullptr;
  for (const Share& cut : cuts) {
    if (Includes(free, cut.slices) && (best == nullptr || Prefers(cut, *best, free))) best = &cut;
  }
  return best == nullptr ? cuts.front() : *best;
}

}  // namespace berth
