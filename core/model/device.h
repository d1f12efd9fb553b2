#ifndef BERTH_CORE_MODEL_DEVICE_H_
#define BERTH_CORE_MODEL_DEVICE_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/types/span.h"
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

// A static MIG slice, or a time-sliced or MPS replica. The kubelet hands each out like a card, so
// each is a device of its own.
struct CardPart {
  std::string name;
  bool is_replica = false;
  double of_card = 1;
  // Of the whole card. Zero if unknown.
  int64_t card_memory_mib = 0;

  bool operator==(const CardPart&) const = default;
};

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
  // Set if the device is only a part of a plain card.
  std::optional<CardPart> part;
  // The resource that counts it, such as nvidia.com/mig-1g.10gb. Null for the vendor's own.
  Interned<Resource> resource;
  // The node's label for the model, where that says more, as in Tesla-T4-SHARED.
  std::string product;

  // How much of a card the whole device is.
  double cards() const { return part ? part->of_card : 1; }
  bool is_replica() const { return part && part->is_replica; }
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
  kNodeNotReady,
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

  // The id of a plain card is only the engine's key for it.
  std::string_view shown_id() const { return kind->plain ? std::string_view() : id; }
  bool IsOnCardOf(const Device& other) const {
    return this == &other || (kind->part && other.kind->part && index == other.index &&
                              kind->vendor == other.kind->vendor);
  }

  bool operator==(const Device&) const = default;
};

// Calls `visit` with the first position and the devices of each card. A card's parts are adjacent.
void ForEachCard(absl::Span<const Device> devices, auto visit) {
  for (size_t first = 0; first < devices.size();) {
    size_t end = first + 1;
    while (end < devices.size() && devices[end].IsOnCardOf(devices[first])) ++end;
    visit(static_cast<int>(first), devices.subspan(first, end - first));
    first = end;
  }
}

// What the card that consists of these devices has.
inline Share CapacityOfCard(absl::Span<const Device> card) {
  Share capacity;
  for (const Device& device : card) capacity += device.kind->capacity;
  if (const std::optional<CardPart>& part = card.front().kind->part)
    capacity.RaiseTo({part->card_memory_mib, kWholePercent});
  return capacity;
}

}  // namespace berth

#endif  // BERTH_CORE_MODEL_DEVICE_H_
