#ifndef BERTH_CORE_MODEL_PROFILES_H_
#define BERTH_CORE_MODEL_PROFILES_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "core/model/share.h"

namespace berth {

// One fixed size to which a device can be cut.
struct Profile {
  std::string name;
  // The device plugin's id for the profile, if it has one.
  std::string id;
  // The number by which a container can ask for this profile, such as its slices.
  int32_t size = 0;
  // What it takes of the device. Its `slices` are unset, as they depend on the placement.
  Share share;
  // The sets of slices that it may occupy, the preferred first. Empty on a device without slices.
  std::vector<Slices> placements;
  // The requests for memory that it can serve, as ranges that include both ends.
  std::vector<std::pair<int64_t, int64_t>> served_memory;

  bool Serves(int64_t memory) const {
    return std::ranges::any_of(served_memory, [&](const auto& range) {
      return memory >= range.first && memory <= range.second;
    });
  }

  bool operator==(const Profile&) const = default;
};

// The profiles of one kind of device, and the geometry of their placements.
class Profiles {
 public:
  Profiles() = default;
  // Placements must lie within `kMaxSlices`.
  explicit Profiles(std::vector<Profile> profiles);

  // Smallest first.
  absl::Span<const Profile> list() const { return profiles_; }
  bool empty() const { return profiles_.empty(); }
  // The slices that at least one placement covers.
  Slices slices() const { return slices_; }

  // Rates a set of free slices: first by how many profiles still fit in it, then by how many slices
  // their placements cover.
  int32_t Prospects(Slices free) const { return prospects_[free]; }

  // The profile that `share` is an instance of, or null.
  const Profile* Of(const Share& share) const;

  bool operator==(const Profiles& other) const { return profiles_ == other.profiles_; }

 private:
  std::vector<Profile> profiles_;
  Slices slices_ = 0;
  std::vector<int32_t> prospects_;
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_PROFILES_H_
