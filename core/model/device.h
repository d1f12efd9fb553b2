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
  // The vendor whose cards these really are. It differs for a second name of the same cards.
  VendorId hardware = 0;
  // Pods can ask for parts of it.
  bool shared = false;
  // Cores are asked for in percent, and counted in compute units.
  bool scales_cores = false;
  // All of a pod's containers go on the cards of the first that is placed.
  bool one_card_per_pod = false;
  // MIG: a container may have several instances of one card, and each lasts as long as its pod.
  bool instanced = false;
  // The count resource counts slices, which are its slots. An amount of memory that could be GiB,
  // being at most twice the card's, is read so.
  bool counts_slices = false;
  // Null where any set of cards works together.
  const Wiring* wiring = nullptr;
  // If not empty, a container gets one of these and no other share.
  Profiles profiles;

  // Whether a container is charged just the memory and cores that it names.
  bool ChargesAsAsked() const { return !scales_cores && !plain && profiles.empty(); }

  // The role by which a container's share adds to those of the rest of its pod.
  ContainerRole RoleOf(ContainerRole role) const { return instanced ? ContainerRole::kApp : role; }

  // The part of a card that `share` takes, by whichever of memory and compute it takes more of. On
  // a card that has neither, by slots.
  double FractionTaken(const Share& share) const {
    const auto part = [](double amount, double total) { return total > 0 ? amount / total : 0.0; };
    if (capacity.memory_mib == 0 && capacity.cores == 0) {
      return std::min(1.0, part(share.slots, capacity.slots));
    }
    // The cores of an instance are rounded up, and those of one card must not come to more than it.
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
  // The node advertises none of its vendor's devices, so their plugin is down.
  kUnadvertised,
  // A pod on the node may hold it, and no record says so.
  kUnaccounted,
};

// A device as its node reports it.
struct Device {
  std::string id;
  Interned<DeviceKind> kind;
  int32_t index = 0;
  int32_t numa = 0;
  DeviceState state = DeviceState::kInService;
  // The number of its device file, where the node says. Otherwise the index.
  int32_t minor = 0;

  bool operator==(const Device&) const = default;
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_DEVICE_H_
