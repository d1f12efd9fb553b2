#include "core/model/profiles.h"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

namespace berth {

Profiles::Profiles(std::vector<Profile> profiles) : profiles_(std::move(profiles)) {
  // More than all the placements of one device can add up to.
  constexpr int32_t kPerProfile = 1 << 16;
  std::ranges::stable_sort(profiles_, {}, [](const Profile& profile) {
    return std::tuple(profile.share.memory_mib, profile.size);
  });
  for (const Profile& profile : profiles_) {
    for (const Slices placement : profile.placements) slices_ |= placement;
  }
  prospects_.resize(slices_ + 1);
  for (Slices free = 0; free <= slices_; ++free) {
    for (const Profile& profile : profiles_) {
      int32_t covered = 0;
      for (const Slices placement : profile.placements) {
        covered += Includes(free, placement) ? std::popcount(placement) : 0;
      }
      if (covered > 0) prospects_[free] += kPerProfile + covered;
    }
  }
}

const Profile* Profiles::Of(const Share& share) const {
  const auto found = std::ranges::find_if(profiles_, [&](const Profile& profile) {
    return profile.share.memory_mib == share.memory_mib && profile.share.cores == share.cores &&
           (share.slices == 0 || std::ranges::count(profile.placements, share.slices) > 0);
  });
  return found == profiles_.end() ? nullptr : &*found;
}

}  // namespace berth
