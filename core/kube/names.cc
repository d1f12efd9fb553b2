#include "core/kube/names.h"

#include <algorithm>
#include <utility>

#include "core/model/model_name.h"

namespace berth {

Resource MemoryResourceOf(const v1::Vendor& vendor, VendorId id) {
  return {vendor.memory_resource(), Resource::Role::kDeviceMemory, id,
          std::max(vendor.memory_factor(), 1), vendor.memory_may_be_bytes()};
}

Names::Names(absl::Span<const v1::Vendor> vendors) {
  using Role = Resource::Role;
  Define({std::string(kCpu), Role::kCpu});
  Define({std::string(kMemory), Role::kMemory});
  Define({std::string(kPods), Role::kPods});
  for (VendorId id = 0; id < static_cast<VendorId>(vendors.size()); ++id) {
    const v1::Vendor& vendor = vendors[id];
    Define({vendor.count_resource(), Role::kDeviceCount, id});
    Define(MemoryResourceOf(vendor, id));
    Define({vendor.memory_percentage_resource(), Role::kDeviceMemory, id});
    Define({vendor.cores_resource(), Role::kDeviceCores, id});
    Define({vendor.priority_resource(), Role::kDeviceOther, id});
    for (const std::string& name : vendor.other_resources()) Define({name, Role::kDeviceOther, id});
  }
}

void Names::Define(Resource resource) {
  if (resource.name.empty()) return;
  const Interned<Resource> interned = resources_.Intern(std::move(resource));
  defined_.Edit().emplace(interned->name, interned);
}

Interned<Resource> Names::ResourceNamed(std::string_view name) {
  if (const auto found = defined_->find(name); found != defined_->end()) return found->second;
  if (!name.starts_with(kModelKeyPrefix)) return resources_.Intern({std::string(name)});
  return resources_.Intern({.name = std::string(name),
                            .role = Resource::Role::kModelKey,
                            .words = ModelWords(name.substr(kModelKeyPrefix.size()))});
}

Interned<DeviceKind> Names::InternKind(DeviceKind kind) {
  std::string words = ModelWords(kind.model.empty() ? "unknown" : kind.model);
  std::string name = "model" + words.substr(0, words.size() - 1);
  kind.model_resource = resources_.Intern(
      {.name = std::move(name), .role = Resource::Role::kModel, .words = std::move(words)});
  return kinds_.Intern(std::move(kind));
}

}  // namespace berth
