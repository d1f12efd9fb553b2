#include "core/kube/node_reader.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/kube/annotations.h"
#include "core/kube/faults.h"
#include "core/kube/inventory.h"
#include "core/kube/node_constraints.h"
#include "core/kube/resource_list.h"

namespace berth {
namespace {

// A caller may send the taints, the condition or both.
bool IsNotReady(const v1::Node& object) {
  return std::ranges::any_of(object.spec().taints(),
                             [](const v1::Taint& taint) {
                               return taint.key() == "node.kubernetes.io/not-ready" ||
                                      taint.key() == "node.kubernetes.io/unreachable";
                             }) ||
         std::ranges::any_of(object.status().conditions(), [](const v1::NodeCondition& condition) {
           return condition.type() == "Ready" && condition.status() != "True";
         });
}

}  // namespace

Node ReadNode(const v1::Node& object, std::vector<std::shared_ptr<const Pool>> pools,
              Catalog& catalog, Faults& faults) {
  Node node{.name = object.metadata().name(),
            .labels = ToLabels(object.metadata().labels()),
            .cordoned = object.spec().unschedulable(),
            .disables_resize_preemption =
                !object.spec().pod_preemption_policy().disable_resize_preemption().empty(),
            .outside_pool = object.outside_pool()};
  ReadTaints(object.spec(), faults, node);
  if (node.outside_pool) {
    node.soft_taints.clear();
    return node;
  }
  const Labels annotations = ToLabels(object.metadata().annotations());

  const v1::NodeStatus& status = object.status();
  const bool has_allocatable = !status.allocatable().empty();
  node.allocatable.pods = kUnlimited;
  ReadResourceList(
      has_allocatable ? status.allocatable() : status.capacity(),
      [&] { return std::string(has_allocatable ? "status.allocatable" : "status.capacity"); },
      Excess::kIsCapped, catalog.names, faults, node.allocatable);

  // Devices are counted from the capacity, which includes those that are down, so that their
  // indexes stay the same.
  Resources capacity = node.allocatable;
  if (has_allocatable) {
    ReadResourceList(
        status.capacity(), [] { return std::string("status.capacity"); }, Excess::kIsCapped,
        catalog.names, faults, capacity);
  }
  node.fault = faults.Describe(absl::StrCat("node ", node.name));
  ReadInventory(annotations, capacity, std::move(pools), catalog, faults, node);
  if (IsNotReady(object)) {
    for (Device& device : node.devices) {
      if (device.state != DeviceState::kDisabled) device.state = DeviceState::kNodeNotReady;
    }
  }
  return node;
}

}  // namespace berth
