#ifndef BERTH_CORE_MODEL_DEVICE_H_
#define BERTH_CORE_MODEL_DEVICE_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "core/model/container_role.h"
#include "core/model/interned.h"
#include "core/model/profiles.h"
#include "core/model/resources.h"
#include "core/model/share.h"
#include "core/model/wiring.h"

namespace berth {

// The most memory that a device may have or be asked for, 16 TiB.
inline constexpr int32_t kMaxDeviceMemoryMib = 1 << 24;

inline constexpr int kMaxDevicesPerNode = 1024;
inline constexpr int32_t kMaxNumaNode = 1023;

// What interchangeable devices have in common.
struct DeviceKind {
  VendorId vendor = 0;
  std::string model;
  std::string mode;
  // The kubelet hands the card out whole and picks it itself, so its id and NUMA node are unknown.
  bool plain = false;
  Share capacity;
  // The vendor of the hardware. It differs from `vendor` where a second device plugin offers the
  // same cards under other resource names.
  VendorId hardware = 0;
  // Pods can ask for parts of it.
  bool shared = false;
  // The capacity counts compute units, so a container's percentage of cores is converted to them.
  bool counts_compute_units = false;
  // All of a pod's containers must use the cards of the first one that is placed.
  bool one_card_per_pod = false;
  // The card is cut into instances, as with MIG. A container may have several of one card, and each
  // lasts as long as its pod.
  bool instanced = false;
  // The count resource counts slots and not cards, so a queue is charged one unit for each slot.
  bool counts_slots = false;
  // Null where any set of cards works together.
  const Wiring* wiring = nullptr;
  // If not empty, a container must take exactly one of these fixed sizes.
  Profiles profiles;
  // The DRA driver that offers it. Empty for the cards of a device plugin.
  std::string driver;
  // Under which queues count it. It follows from `model`.
  Interned<Resource> model_resource;

  bool is_dra() const { return !driver.empty(); }

  // Whether a container is charged just the memory and cores that it names.
  bool ChargesAsAsked() const { return !counts_compute_units && !plain && profiles.empty(); }

  // The role under which a container's share is added up. An init container's instance outlives it,
  // so it counts as an app container's.
  ContainerRole RoleOf(ContainerRole role) const { return instanced ? ContainerRole::kApp : role; }

  // The part of a card that `share` takes, by whichever of memory and compute it takes more of. On
  // a card that has neither, by slots.
  double FractionTaken(const Share& share) const {
    const auto part = [](double amount, double total) { return total > 0 ? amount / total : 0.0; };
    if (capacity.memory_mib == 0 && capacity.cores == 0) {
      return std::min(1.0, part(share.slots, capacity.slots));
    }
    // An instance's cores are rounded up. Taking one off keeps the instances of a full card from
    // adding up to more than one card.
    const int32_t cores = share.cores - (instanced && share.cores < capacity.cores ? 1 : 0);
    return std::min(
        1.0, std::max(part(share.memory_mib, capacity.memory_mib), part(cores, capacity.cores)));
  }

  bool operator==(const DeviceKind&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const DeviceKind& kind) {
    return H::combine(std::move(state), kind.vendor, kind.model, kind.mode, kind.plain,
                      kind.capacity);
  }
};

// Whether a device takes new pods.
enum class DeviceState : uint8_t {
  kInService,
  kUnhealthy,
  kDisabled,
  // In MIG mode, with no profiles to cut.
  kPartitioned,
  // The node advertises none of its vendor's devices, which means that their device plugin is down.
  // For a DRA card, its pool is incomplete or invalid.
  kUnadvertised,
  // A pod on the node has no usable allocation record, so it may be using this device.
  kUnaccounted,
};

// A device as its node reports it.
struct Device {
  std::string id;
  Interned<DeviceKind> kind;
  int32_t index = 0;
  int32_t numa = 0;
  DeviceState state = DeviceState::kInService;
  // The minor number of its device file, or the index if the node reports none.
  int32_t minor = 0;

  bool operator==(const Device&) const = default;
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_DEVICE_H_
