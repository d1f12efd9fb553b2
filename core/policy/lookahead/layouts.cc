#include "core/policy/lookahead/layouts.h"

#include <algorithm>
#include <bit>

namespace berth {
namespace {

// Free slices that are enough for a profile but in the wrong places count in full. Too few slices
// count for less, since every instance leaves such a remainder.
constexpr double kSmallGapWeight = 0.25;

// Of `free`, the slices that instances of `profile` alone could not use.
double Unusable(const Profile& profile, Slices free) {
  const int size = std::popcount(profile.placements.front());
  Slices left = free;
  for (const Slices placement : profile.placements) {
    if (Includes(left, placement)) left &= ~placement;
  }
  const int too_few = std::popcount(left) % size;
  return std::popcount(left) - too_few + kSmallGapWeight * too_few;
}

}  // namespace

std::vector<float> WasteByLayout(const DeviceKind& kind,
                                 absl::Span<const std::pair<Share, double>> demand) {
  const absl::Span<const Profile> profiles = kind.profiles.list();
  // Before any pod is seen, every profile is as likely.
  std::vector<double> weights(profiles.size(), 1e-3);
  for (const auto& [share, frequency] : demand) {
    if (const Profile* profile = kind.profiles.Of(share)) {
      weights[profile - profiles.data()] += frequency;
    }
  }
  const Slices all = kind.capacity.slices;
  double total = 0;
  for (const double weight : weights) total += weight * std::popcount(all);

  // An idle card can still take anything.
  std::vector<float> waste(all + 1);
  for (Slices free = 0; free < all; ++free) {
    for (size_t i = 0; i < profiles.size(); ++i) {
      waste[free] += weights[i] / total * Unusable(profiles[i], free);
    }
  }
  return waste;
}

}  // namespace berth
