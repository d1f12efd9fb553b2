#ifndef BERTH_CORE_MODEL_PROFILES_H_
#define BERTH_CORE_MODEL_PROFILES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "core/model/share.h"

namespace berth {

// One fixed size to which a device can be cut.
struct Profile {
  std::string name;
  // The device plugin's own word for it, if it has one.
  std::string id;
  // By which a container may name it.
  int32_t size = 0;
  // Without slices.
  Share share;
  // Where it may lie, in the order that breaks ties. Empty on a device that has no slices.
  std::vector<Slices> placements;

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
  // Those that some placement covers.
  Slices slices() const { return slices_; }

  // How much could still be cut from `free`: the number of profiles first, then their placements.
  int32_t Prospects(Slices free) const { return prospects_[free]; }

  // The one of which `share` is an instance, or null.
  const Profile* Of(const Share& share) const;

  bool operator==(const Profiles& other) const { return profiles_ == other.profiles_; }

 private:
  std::vector<Profile> profiles_;
  Slices slices_ = 0;
  std::vector<int32_t> prospects_;
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_PROFILES_H_
