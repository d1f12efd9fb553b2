#include "core/kube/hami_config.h"

#include <algorithm>
#include <string>

#include "core/kube/vendors/built_in.h"

namespace berth {
namespace {

// What a section may say of any vendor. Empty and zero values change nothing.
struct Naming {
  std::string_view count;
  std::string_view memory;
  std::string_view cores;
  int32_t memory_factor = 0;
};

void Rename(const Naming& naming, v1::Vendor& vendor) {
  if (!naming.count.empty()) vendor.set_count_resource(naming.count);
  if (!naming.memory.empty()) vendor.set_memory_resource(naming.memory);
  if (!naming.cores.empty()) vendor.set_cores_resource(naming.cores);
  if (naming.memory_factor != 0) vendor.set_memory_factor(naming.memory_factor);
}

Naming NamingOf(const auto& section) {
  return {section.resource_count_name(), section.resource_memory_name(),
          section.resource_core_name(), section.memory_factor()};
}

Naming SharedNamingOf(const v1::HamiVendorConfig& section) {
  return {section.resource_v_count_name(), section.resource_v_memory_name(),
          section.resource_v_core_name()};
}

void ApplyNvidia(const v1::HamiNvidiaConfig& hami, v1::Vendor& vendor) {
  Rename(NamingOf(hami), vendor);
  if (!hami.resource_memory_percentage_name().empty()) {
    vendor.set_memory_percentage_resource(hami.resource_memory_percentage_name());
  }
  if (!hami.resource_priority_name().empty()) {
    vendor.set_priority_resource(hami.resource_priority_name());
  }
  vendor.set_default_memory_mib(hami.default_memory());
  vendor.set_default_cores(hami.default_cores());
  vendor.set_runtime_class_name(hami.runtime_class_name());
  if (hami.has_default_gpu_num()) vendor.set_default_count(hami.default_gpu_num());
  if (hami.overwrite_env()) {
    (*vendor.mutable_env_without_devices())["NVIDIA_VISIBLE_DEVICES"] = "none";
  }
  if (!hami.gpu_core_policy().empty() && hami.gpu_core_policy() != "default") {
    (*vendor.mutable_env())["GPU_CORE_UTILIZATION_POLICY"] = hami.gpu_core_policy();
  }
}

void ApplyAscend(const v1::HamiAscendConfig& hami, std::vector<v1::Vendor>& vendors) {
  for (const v1::HamiAscendChip& chip : hami.configs()) {
    v1::Vendor& vendor = VendorNamed(chip.common_word(), vendors) = AscendVendor(chip);
    Rename({chip.resource_name(), chip.resource_memory_name(), chip.resource_core_name(),
            chip.memory_factor()},
           vendor);
    vendor.set_runtime_class_name(chip.runtime_class_name());
    if (chip.overwrite_env())
      (*vendor.mutable_env_without_devices())["ASCEND_VISIBLE_DEVICES"] = "";
  }
  for (v1::Vendor& vendor : vendors) {
    if (vendor.memory_sizes().soft_pod_annotation().empty()) continue;
    vendor.mutable_memory_sizes()->set_soft_by_default(hami.hami_vnpu_core());
  }
}

}  // namespace

v1::Vendor& VendorNamed(std::string_view name, std::vector<v1::Vendor>& vendors) {
  const auto known = std::ranges::find(vendors, name, &v1::Vendor::name);
  return known == vendors.end() ? vendors.emplace_back() : *known;
}

void ApplyHamiConfig(const v1::HamiDeviceConfig& hami, std::vector<v1::Vendor>& vendors) {
  ApplyNvidia(hami.nvidia(), VendorNamed("NVIDIA", vendors));
  const v1::HamiVendorConfig& enflame = hami.enflame();
  const std::pair<std::string_view, Naming> namings[] = {
      {"MLU", NamingOf(hami.cambricon())},
      {"DCU", NamingOf(hami.hygon())},
      {"Metax-GPU", NamingOf(hami.metax())},
      {"Metax-SGPU", SharedNamingOf(hami.metax())},
      {"GCU", {enflame.resource_name_gcu()}},
      {"Enflame",
       {enflame.resource_name_drs_gcu(), enflame.resource_name_gcu_memory(),
        enflame.resource_name_gcu_core()}},
      {"Mthreads", NamingOf(hami.mthreads())},
      {"kunlun", NamingOf(hami.kunlun())},
      {"XPU", SharedNamingOf(hami.kunlun())},
      {"AWSNeuron", NamingOf(hami.awsneuron())},
      {"AMD", NamingOf(hami.amd())},
      {"Vastai", NamingOf(hami.vastai())},
      {"Biren", NamingOf(hami.biren())}};
  for (const auto& [name, naming] : namings) Rename(naming, VendorNamed(name, vendors));
  for (const v1::HamiVendorConfig& chip : hami.iluvatars()) {
    Rename(NamingOf(chip),
           VendorNamed(chip.common_word(), vendors) = IluvatarVendor(chip.common_word()));
  }
  ApplyAscend(hami.vnpus(), vendors);
}

}  // namespace berth
