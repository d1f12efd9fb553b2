#include "core/kube/vendors.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "core/model/device.h"
#include "core/model/resources.h"
#include "google/protobuf/text_format.h"

namespace berth {
namespace {

constexpr int kMaxVendors = 64;

constexpr std::string_view kBuiltIn = R"pb(
  vendors {
    name: "NVIDIA"
    count_resource: "nvidia.com/gpu"
    memory_resource: "nvidia.com/gpumem"
    memory_percentage_resource: "nvidia.com/gpumem-percentage"
    cores_resource: "nvidia.com/gpucores"
    priority_resource: "nvidia.com/priority"
    priority_env: "CUDA_TASK_PRIORITY"
    handshake_annotation: "hami.io/node-handshake"
    inventory_annotation: "hami.io/node-nvidia-register"
    links_annotation: "hami.io/node-nvidia-score"
    disable_annotations: "nvidia.com/nouse-gpuuuid"
    disable_annotations: "hami.io/device-cordon"
    plain_cards: true
    plain_model_label: "nvidia.com/gpu.product"
    plain_memory_label: "nvidia.com/gpu.memory"
    use_type_annotation: "nvidia.com/use-gputype"
    no_use_type_annotation: "nvidia.com/nouse-gputype"
    use_id_annotation: "nvidia.com/use-gpuuuid"
    no_use_id_annotation: "nvidia.com/nouse-gpuuuid"
    mode_annotation: "nvidia.com/vgpu-mode"
    numa_bind_annotation: "nvidia.com/numa-bind"
    allocated_annotation: "hami.io/vgpu-devices-allocated"
    to_allocate_annotation: "hami.io/vgpu-devices-to-allocate"
    needs_node_lock: true
  }
)pb";

void ApplyHamiConfig(const v1::HamiNvidiaConfig& hami, v1::Vendor& vendor) {
  const std::pair<const std::string&, std::string*> names[] = {
      {hami.resource_count_name(), vendor.mutable_count_resource()},
      {hami.resource_memory_name(), vendor.mutable_memory_resource()},
      {hami.resource_memory_percentage_name(), vendor.mutable_memory_percentage_resource()},
      {hami.resource_core_name(), vendor.mutable_cores_resource()},
      {hami.resource_priority_name(), vendor.mutable_priority_resource()}};
  for (const auto& [given, name] : names) {
    if (!given.empty()) *name = given;
  }
  vendor.set_default_memory_mib(hami.default_memory());
  vendor.set_default_cores(hami.default_cores());
  vendor.set_runtime_class_name(hami.runtime_class_name());
  if (hami.has_default_gpu_num()) vendor.set_default_count(hami.default_gpu_num());
  if (hami.memory_factor() != 0) vendor.set_memory_factor(hami.memory_factor());
  if (hami.overwrite_env())
    (*vendor.mutable_env_without_devices())["NVIDIA_VISIBLE_DEVICES"] = "none";
  if (!hami.gpu_core_policy().empty() && hami.gpu_core_policy() != "default") {
    (*vendor.mutable_env())["GPU_CORE_UTILIZATION_POLICY"] = hami.gpu_core_policy();
  }
}

// `taken` holds the resources and annotations that already mean something else.
void Check(const v1::Vendor& vendor, absl::flat_hash_set<std::string_view>& taken, Faults& faults) {
  const auto fault = [&](std::string_view key, std::string_view problem) {
    faults.Add(absl::StrCat("vendors[", vendor.name(), "].", key), problem);
  };
  const auto claim = [&](std::string_view key, std::string_view name, bool required) {
    if (name.empty()) {
      if (required) fault(key, "is missing; every vendor needs one");
    } else if (!taken.insert(name).second) {
      fault(key, absl::StrCat(Quoted(name), " already has a meaning; choose another name"));
    }
  };
  const auto in_range = [&](std::string_view key, int32_t value, int32_t least, int32_t most) {
    if (value >= least && value <= most) return;
    fault(key, absl::StrCat(value, " is out of range; write ", least, " to ", most));
  };
  if (vendor.name().empty() || vendor.name().find_first_of(",:;") != std::string::npos) {
    fault("name", "must be a word with no comma, colon or semicolon");
  }
  claim("countResource", vendor.count_resource(), true);
  claim("memoryResource", vendor.memory_resource(), false);
  claim("memoryPercentageResource", vendor.memory_percentage_resource(), false);
  claim("coresResource", vendor.cores_resource(), false);
  claim("priorityResource", vendor.priority_resource(), false);
  for (const std::string& name : vendor.other_resources()) claim("otherResources", name, false);
  claim("inventoryAnnotation", vendor.inventory_annotation(), true);
  claim("allocatedAnnotation", vendor.allocated_annotation(), true);
  claim("toAllocateAnnotation", vendor.to_allocate_annotation(), false);
  in_range("memoryFactor", vendor.memory_factor(), 1, kMaxDeviceMemoryMib);
  in_range("defaultCount", vendor.default_count(), 0, kMaxDevicesPerNode);
  in_range("defaultMemoryMib", vendor.default_memory_mib(), 0, kMaxDeviceMemoryMib);
  in_range("defaultCores", vendor.default_cores(), 0, kWholePercent);
}

}  // namespace

std::vector<v1::Vendor> ResolveVendors(const v1::Config& config, Faults& faults) {
  v1::Config built_in;
  ABSL_CHECK(google::protobuf::TextFormat::ParseFromString(kBuiltIn, &built_in));
  std::vector<v1::Vendor> vendors(built_in.vendors().begin(), built_in.vendors().end());
  ApplyHamiConfig(config.hami_device_config().nvidia(), vendors.front());
  if (config.vendors_size() > kMaxVendors) {
    faults.Add("vendors", absl::StrCat("has more than ", kMaxVendors, " entries; remove some"));
    return vendors;
  }
  for (const v1::Vendor& entry : config.vendors()) {
    const auto known = std::ranges::find(vendors, entry.name(), &v1::Vendor::name);
    (known == vendors.end() ? vendors.emplace_back() : *known).MergeFrom(entry);
  }
  absl::flat_hash_set<std::string_view> taken = {kCpu, kMemory, kPods};
  for (v1::Vendor& vendor : vendors) {
    if (!vendor.has_memory_factor()) vendor.set_memory_factor(1);
    if (!vendor.has_default_count()) vendor.set_default_count(1);
    Check(vendor, taken, faults);
  }
  return vendors;
}

}  // namespace berth
