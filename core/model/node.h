#ifndef BERTH_CORE_MODEL_NODE_H_
#define BERTH_CORE_MODEL_NODE_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/model/device.h"
#include "core/model/interconnect.h"
#include "core/model/resources.h"
#include "core/model/selector.h"

namespace berth {

struct Taint {
  std::string key;
  std::string value;
  std::string effect;

  bool operator==(const Taint&) const = default;
};

struct Pool;

// What one node has of a pool of DRA devices.
struct PoolView {
  std::shared_ptr<const Pool> pool;
  // The positions in the pool of the devices that the node reaches.
  std::vector<int32_t> devices;
  // For each of the pool's cards, its position on the node, or -1.
  std::vector<int32_t> cards;

  bool operator==(const PoolView&) const = default;
};

// A node as the cluster reports it.
struct Node {
  std::string name;
  // If not empty, what is malformed. The node then takes no pods.
  std::string fault;
  Labels labels;
  // Those that refuse pods, and those with PreferNoSchedule.
  std::vector<Taint> taints;
  std::vector<Taint> soft_taints;
  bool cordoned = false;
  bool disables_resize_preemption = false;
  // It takes no pods, and has only a name, labels and taints.
  bool outside_pool = false;
  Resources allocatable;
  // Its cards: those of device plugins by vendor and then by index, and then those of `pools`.
  std::vector<Device> devices;
  // In the order in which kube-scheduler looks at them.
  std::vector<PoolView> pools;
  // Vendors whose cards the node advertises, but has not registered although it shows signs of
  // HAMi.
  std::vector<VendorId> unregistered_vendors;
  // Vendors whose list of devices is malformed, with the fault. Their devices take no pods.
  std::vector<std::pair<VendorId, std::string>> vendor_faults;
  // Null unless some devices are linked, work only in certain sets, or are dies of one card.
  Interned<Interconnect> interconnect;

  bool HasPluginCards(VendorId vendor) const {
    return std::ranges::any_of(devices, [&](const Device& device) {
      return device.kind->vendor == vendor && !device.kind->is_dra();
    });
  }

  bool operator==(const Node&) const = default;
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_NODE_H_
