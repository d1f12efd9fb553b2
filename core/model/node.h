#ifndef BERTH_CORE_MODEL_NODE_H_
#define BERTH_CORE_MODEL_NODE_H_

#include <cstdint>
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
  // By vendor, then by index.
  std::vector<Device> devices;
  // Vendors whose cards the node advertises, but has not registered although it shows signs of
  // HAMi.
  std::vector<VendorId> unregistered_vendors;
  // Vendors whose list of devices is malformed, with the fault. Their devices take no pods.
  std::vector<std::pair<VendorId, std::string>> vendor_faults;
  // Null unless some devices are linked, work only in certain sets, or are dies of one card.
  Interned<Interconnect> interconnect;

  bool operator==(const Node&) const = default;
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_NODE_H_
