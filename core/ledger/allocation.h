#ifndef BERTH_CORE_LEDGER_ALLOCATION_H_
#define BERTH_CORE_LEDGER_ALLOCATION_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/model/device.h"
#include "core/model/node.h"
#include "core/model/pod.h"

namespace berth {

// One container's part of one device. It names the device by id, which outlasts a node's updates.
struct DeviceShare {
  int32_t container = 0;
  VendorId vendor = 0;
  std::string device_id;
  // Zero memory stands for all of it, as the device plugin then sets no limit.
  Share share;
  // A seat on a plain card is only the ledger's guess, and moves if the node's cards change.
  bool plain = false;
  // The profile of a MIG instance. Empty for any other seat.
  std::string instance;

  // The role by which it adds to the other seats of `pod`.
  ContainerRole RoleIn(const Pod& pod) const {
    return instance.empty() ? pod.containers[container].role : ContainerRole::kApp;
  }
};

// Null if the node does not have the seat's device.
inline const Device* FindDevice(const Node& node, const DeviceShare& device_share) {
  const auto found = std::ranges::find_if(node.devices, [&](const Device& device) {
    return device.id == device_share.device_id && device.kind->vendor == device_share.vendor &&
           device.kind->plain == device_share.plain;
  });
  return found == node.devices.end() ? nullptr : &*found;
}

// What one pod holds on one node.
//
// A pod that needs a vendor's cards and has no seats for them gets idle plain cards. If the node's
// cards are not plain, it could be on any of them, so they all stop taking pods.
struct Allocation {
  std::shared_ptr<const Pod> pod;
  // In container order for each vendor.
  std::vector<DeviceShare> device_shares;
  // Vendors whose allocation record on the pod cannot be trusted.
  std::vector<VendorId> broken_records;
};

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_ALLOCATION_H_
