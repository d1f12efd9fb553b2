#include "core/kube/device_kinds.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "core/kube/vendors.h"
#include "core/kube/vendors/codecs.h"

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
      return &NeuronWiring(labels);
    default:
      return nullptr;
  }
}

Profiles ProfilesOf(const RegisteredDevice& device, const v1::Vendor& vendor) {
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
    OrderMigPlacements(profile);
    profile.served_memory = {{0, given.memory_mib}};
    if (vendor.sliced_by() == v1::Vendor::SLICED_BY_COUNT) {
      ServeEnflameGib(vendor.slots_only() ? 0 : device.devmem, profile);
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
                  .counts_compute_units = vendor.scales_cores(),
                  .one_card_per_pod = vendor.one_device_per_pod(),
                  .instanced = device.mode == "mig" && !device.profiles.empty() &&
                               !vendor.instances_annotation().empty(),
                  .counts_slots = vendor.sliced_by() == v1::Vendor::SLICED_BY_COUNT ||
                                  vendor.inventory_form() == v1::Vendor::INVENTORY_FORM_VOLCANO,
                  .wiring = WiringOf(vendor, labels)};
  if (kind.instanced || vendor.sliced_by() != v1::Vendor::SLICED_BY_UNSPECIFIED) {
    kind.profiles = ProfilesOf(device, vendor);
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
    kind.capacity.classes = kAllClasses;
  }
  if (!sizes.soft_pod_annotation().empty()) kind.mode = ReadAscendMode(annotations, vendor);
  return kind;
}

}  // namespace berth
