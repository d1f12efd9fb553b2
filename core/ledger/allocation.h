#ifndef BERTH_CORE_LEDGER_ALLOCATION_H_
#define BERTH_CORE_LEDGER_ALLOCATION_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/model/claim.h"
#include "core/model/container_role.h"
#include "core/model/device.h"
#include "core/model/node.h"
#include "core/model/pod.h"
#include "core/model/resources.h"
#include "core/model/share.h"

namespace berth {

// One container's part of one device. It names the device by id, which outlasts a node's updates.
struct DeviceShare {
  int32_t container = 0;
  VendorId vendor = 0;
  std::string device_id;
  // Zero memory stands for all of it, as the device plugin then sets no limit.
  Share share;
  // A share of a plain card is only the ledger's guess, and moves if the node's cards change.
  bool plain = false;
  // The profile of a MIG instance. Empty for any other share.
  std::string instance;

  // The container's role, which decides how this share adds to the other shares of `pod`.
  ContainerRole RoleIn(const Pod& pod) const {
    return instance.empty() ? pod.containers[container].role : ContainerRole::kApp;
  }
};

// Null if the node does not have the share's device.
inline const Device* FindDevice(const Node& node, const DeviceShare& device_share) {
  const auto found = std::ranges::find_if(node.devices, [&](const Device& device) {
    return device.id == device_share.device_id && device.kind->vendor == device_share.vendor &&
           device.kind->plain == device_share.plain && !device.kind->is_dra();
  });
  return found == node.devices.end() ? nullptr : &*found;
}

// Why a pod takes room on a node. All but the first are reservations.
enum class AllocationKind : uint8_t {
  // It is granted or bound there.
  kAssigned,
  // A scheduling cycle has chosen the node for it.
  kNominated,
  // Its job has waited so long that the node is being drained for it.
  kStarving,
  // It stands for the replacement of a pod that Berth has moved.
  kReplacement,
};

// A pod that takes room on a node. It names one of the node's allocations.
struct Occupant {
  const Pod* pod = nullptr;
  AllocationKind kind = AllocationKind::kAssigned;

  bool is_reservation() const { return kind != AllocationKind::kAssigned; }
  // The queue that pays for the room. Empty for a starving job, which must not count as borrowing.
  std::string_view queue() const {
    return kind == AllocationKind::kStarving ? std::string_view() : pod->batch.queue;
  }

  bool operator==(const Occupant&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const Occupant& occupant) {
    return H::combine(std::move(state), occupant.pod, occupant.kind);
  }
};

// What one pod takes of one node.
//
// A pod that needs a vendor's cards and has no shares of them gets idle plain cards. If the node's
// cards are not plain, it could be on any of them, so they all stop taking pods.
struct Allocation {
  std::shared_ptr<const Pod> pod;
  // In container order for each vendor.
  std::vector<DeviceShare> device_shares;
  // Vendors whose allocation record on the pod cannot be trusted.
  std::vector<VendorId> broken_records;
  AllocationKind kind = AllocationKind::kAssigned;
  // Those of its DRA claims that have devices.
  std::vector<ClaimUse> claims;

  Occupant occupant() const { return {pod.get(), kind}; }

  // Whether the demand's cards are among `claims`, and so not among `device_shares`.
  bool IsServedByClaim(const CardDemand& demand, const Node& node) const {
    return demand.from_claim || (!claims.empty() && !node.HasPluginCards(demand.vendor));
  }
};

// Names the pod, for messages.
inline std::string DescribeOccupant(const Occupant& occupant) {
  return (occupant.is_reservation() ? "the reservation of pod " : "pod ") + occupant.pod->key;
}

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_ALLOCATION_H_
