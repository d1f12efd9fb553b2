#include "core/kube/device_kinds.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "core/kube/soft_split.h"
#include "core/kube/vendors.h"

namespace berth {
namespace {

const Wiring* WiringOf(const v1::Vendor& vendor, const Labels& labels) {
  switch (vendor.wiring()) {
    case v1::Vendor::WIRING_PAIRS:
      return &PairWiring();
    case v1::Vendor::WIRING_WINGS:
      return &WingWiring();
    case v1::Vendor::WIRING_PREFERRED_WINGS:
      return &PreferredWingWiring();
    case v1::Vendor::WIRING_NEURON:
      return absl::StrContainsIgnoreCase(
                 labels.Find("node.kubernetes.io/instance-type").value_or(""), "inf")
                 ? &LineWiring()
                 : &BlockWiring();
    default:
      return nullptr;
  }
}

Profiles ProfilesOf(const RegisteredDevice& device) {
  std::vector<Profile> profiles;
  profiles.reserve(device.profiles.size());
  for (const RegisteredProfile& given : device.profiles) {
    Profile& profile =
        profiles.emplace_back(given.name, given.id, given.size,
                              Share{given.memory_mib, static_cast<int32_t>(given.cores),
                                    static_cast<int32_t>(given.slots)});
    for (const auto& [start, size] : given.placements) {
      profile.placements.push_back(SliceRange(start, size));
    }
    // Of equally good placements, HAMi's choice.
    std::ranges::sort(profile.placements);
    if (given.name.starts_with("1g.") || given.name.starts_with("3g.")) {
      std::ranges::reverse(profile.placements);
    }
  }
  return Profiles(std::move(profiles));
}

}  // namespace

DeviceKind KindOf(const RegisteredDevice& device, VendorId id, absl::Span<const v1::Vendor> vendors,
                  const Labels& labels, const Labels& annotations) {
  const v1::Vendor& vendor = vendors[id];
  DeviceKind kind{.vendor = id,
                  .model = device.type.empty() && id != 0 ? vendor.name() : device.type,
                  .mode = device.mode,
                  .capacity = {device.devmem, static_cast<int32_t>(device.devcore),
                               static_cast<int32_t>(device.count)},
                  .hardware = HardwareOf(id, vendors),
                  .scales_cores = vendor.scales_cores(),
                  .one_card_per_pod = vendor.one_device_per_pod(),
                  .instanced = device.mode == "mig" && !device.profiles.empty() &&
                               !vendor.instances_annotation().empty(),
                  .counts_slices = vendor.sliced_by() == v1::Vendor::SLICED_BY_COUNT,
                  .wiring = WiringOf(vendor, labels)};
  if (kind.instanced || vendor.sliced_by() != v1::Vendor::SLICED_BY_UNSPECIFIED) {
    kind.profiles = ProfilesOf(device);
    kind.capacity.slices = kind.profiles.slices();
  }
  if (vendor.has_device_cores()) kind.capacity.cores = vendor.device_cores();
  if (vendor.slots_only()) kind.capacity = {.slots = kind.capacity.slots};
  kind.shared =
      kind.capacity.slots > 1 && (vendor.slots_only() || !vendor.memory_resource().empty() ||
                                  !vendor.cores_resource().empty());

  const v1::MemorySizes& sizes = vendor.memory_sizes();
  if (sizes.equal_parts() || !vendor.class_annotation().empty() ||
      !vendor.qos_annotation().empty()) {
    kind.capacity.tenants = kAllTenants;
  }
  if (!sizes.soft_pod_annotation().empty()) {
    const std::optional<std::string_view> said = annotations.Find(sizes.soft_node_annotation());
    const bool is_soft = said ? *said == "true" : sizes.soft_by_default();
    kind.mode = is_soft ? kSoftMode : "templates";
  }
  return kind;
}

}  // namespace berth
