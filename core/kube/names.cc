#include "core/kube/names.h"

namespace berth {

Names::Names(absl::Span<const v1::Vendor> vendors) {
  using Role = Resource::Role;
  Define(kCpu, Role::kCpu);
  Define(kMemory, Role::kMemory);
  Define(kPods, Role::kPods);
  for (size_t id = 0; id < vendors.size(); ++id) {
    const v1::Vendor& vendor = vendors[id];
    Define(vendor.count_resource(), Role::kDeviceCount, id);
    Define(vendor.memory_resource(), Role::kDeviceMemory, id);
    Define(vendor.memory_percentage_resource(), Role::kDeviceMemory, id);
    Define(vendor.cores_resource(), Role::kDeviceCores, id);
    Define(vendor.priority_resource(), Role::kDeviceOther, id);
    for (const std::string& name : vendor.other_resources()) Define(name, Role::kDeviceOther, id);
  }
}

void Names::Define(std::string_view name, Resource::Role role, VendorId vendor) {
  if (!name.empty()) defined_.emplace(name, resources_.Intern({std::string(name), role, vendor}));
}

Interned<Resource> Names::ResourceNamed(std::string_view name) {
  if (const auto found = defined_.find(name); found != defined_.end()) return found->second;
  return resources_.Intern({std::string(name)});
}

}  // namespace berth
