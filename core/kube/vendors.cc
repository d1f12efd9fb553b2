#include "core/kube/vendors.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/kube/hami_config.h"
#include "core/kube/placeholders.h"
#include "core/kube/vendors/built_in.h"
#include "core/kube/vendors/codecs.h"
#include "core/model/device.h"
#include "core/model/resources.h"

namespace berth {
namespace {

constexpr int kMaxVendors = 128;

class VendorChecker {
 public:
  VendorChecker(const std::vector<v1::Vendor>& vendors, Faults& faults)
      : vendors_(vendors), faults_(faults) {}

  void Check(const v1::Vendor& vendor) {
    vendor_ = &vendor;
    for (const auto& [key, word] :
         {std::pair("name", &vendor.name()), std::pair("recordWord", &vendor.record_word())}) {
      if (word->empty() || word->find_first_of(",:;") != std::string::npos) {
        Fault(key, "must be a word with no comma, colon or semicolon");
      }
    }
    if (vendor.has_same_cards_as() &&
        std::ranges::count(vendors_, vendor.same_cards_as(), &v1::Vendor::name) == 0) {
      Fault("sameCardsAs", Quoted(vendor.same_cards_as()) + " is not a vendor; name one");
    }
    CheckNames();
    InRange("memoryFactor", vendor.memory_factor(), 1, kMaxDeviceMemoryMib);
    InRange("defaultCount", vendor.default_count(), 0, kMaxDevicesPerNode);
    InRange("defaultMemoryMib", vendor.default_memory_mib(), 0, kMaxDeviceMemoryMib);
    for (const auto& [key, cores] : {std::pair("defaultCores", vendor.default_cores()),
                                     {"deviceCores", vendor.device_cores()},
                                     {"wholeCores", vendor.whole_cores()},
                                     {"leastCores", vendor.least_cores()},
                                     {"mostCores", vendor.most_cores()}}) {
      InRange(key, cores, 0, kWholePercent);
    }
    if (vendor.has_most_cores())
      InRange("leastCores", vendor.least_cores(), 0, vendor.most_cores());
    if (vendor.has_counted()) CheckCounted(vendor.counted());
    if (vendor.has_memory_sizes()) CheckSizes(vendor.memory_sizes());
    if (vendor.sliced_by() == v1::Vendor::SLICED_BY_CORES && !vendor.has_counted()) {
      Fault("slicedBy", "needs devices that are counted; set counted");
    }
    for (const auto& [key, pattern] : vendor.grant_annotations()) {
      if (const std::optional<std::string> word = FindUnknownPlaceholder(pattern)) {
        Fault(absl::StrCat("grantAnnotations[", key, "]"),
              Quoted(*word) + " is not a placeholder; write one such as {index} or {node}");
      }
    }
  }

 private:
  void Fault(std::string_view key, std::string_view problem) {
    faults_.Add(absl::StrCat("vendors[", vendor_->name(), "].", key), problem);
  }

  void InRange(std::string_view key, int32_t value, int32_t least, int32_t most) {
    if (value >= least && value <= most) return;
    Fault(key, absl::StrCat(value, " is out of range; write ", least, " to ", most));
  }

  void CheckUnique(std::string_view key, std::string_view name, bool required) {
    if (name.empty()) {
      if (required) Fault(key, "is missing; every vendor needs one");
      return;
    }
    const auto [owner, is_new] = owners_.try_emplace(name, vendor_->name());
    if (is_new) return;
    Fault(key, absl::StrCat(Quoted(name), " already has a meaning for ", owner->second,
                            "; choose another name"));
  }

  void CheckNames() {
    const v1::Vendor& vendor = *vendor_;
    CheckUnique("countResource", vendor.count_resource(), true);
    CheckUnique("memoryResource", vendor.memory_resource(), vendor.has_memory_sizes());
    CheckUnique("memoryPercentageResource", vendor.memory_percentage_resource(), false);
    CheckUnique("coresResource", vendor.cores_resource(), vendor.counted().by_cores());
    CheckUnique("priorityResource", vendor.priority_resource(), false);
    for (const std::string& name : vendor.other_resources())
      CheckUnique("otherResources", name, false);
    for (const std::string& name : vendor.dra_drivers()) CheckUnique("draDrivers", name, true);
    const bool has_plugin =
        vendor.dra_drivers().empty() || vendor.has_inventory_annotation() || vendor.has_counted();
    CheckUnique("inventoryAnnotation", vendor.inventory_annotation(),
                has_plugin && !vendor.has_counted());
    CheckUnique("allocatedAnnotation", vendor.allocated_annotation(), has_plugin);
    CheckUnique("toAllocateAnnotation", vendor.to_allocate_annotation(), false);
    CheckUnique("instancesAnnotation", vendor.instances_annotation(), false);
  }

  void CheckCounted(const v1::CountedDevices& counted) {
    if (counted.word().empty()) Fault("counted.word", "is missing; write the middle of the ids");
    if (vendor_->sliced_by() != v1::Vendor::SLICED_BY_CORES)
      InRange("counted.slots", counted.slots(), 1, 1000);
    InRange("counted.cores", counted.cores(), counted.by_cores() ? 1 : 0, kWholePercent);
    InRange("counted.memoryMib", counted.memory_mib(), 0, kMaxDeviceMemoryMib);
  }

  void CheckSizes(const v1::MemorySizes& rule) {
    InRange("memorySizes.sizes", rule.sizes_size(), 1, rule.equal_parts() ? kMaxEqualSizes : 64);
    for (const v1::MemorySize& size : rule.sizes()) {
      InRange("memorySizes.sizes.memory", size.memory(), 1, kMaxDeviceMemoryMib);
    }
  }

  const std::vector<v1::Vendor>& vendors_;
  Faults& faults_;
  const v1::Vendor* vendor_ = nullptr;
  // The vendor that uses each resource name and annotation key.
  absl::flat_hash_map<std::string_view, std::string_view> owners_ = {
      {kCpu, "Kubernetes"}, {kMemory, "Kubernetes"}, {kPods, "Kubernetes"}};
};

void FillDefaults(v1::Vendor& vendor) {
  if (!vendor.has_memory_factor()) vendor.set_memory_factor(1);
  if (!vendor.has_default_count()) vendor.set_default_count(1);
  if (!vendor.has_whole_memory_takes_all_cores()) vendor.set_whole_memory_takes_all_cores(true);
  if (!vendor.has_record_word()) vendor.set_record_word(vendor.name());
  if (!vendor.has_bind_prefix()) vendor.set_bind_prefix(kHamiPrefix);
  if (vendor.has_memory_sizes()) {
    auto& sizes = *vendor.mutable_memory_sizes()->mutable_sizes();
    std::stable_sort(sizes.pointer_begin(), sizes.pointer_end(),
                     [](const auto* a, const auto* b) { return a->memory() < b->memory(); });
  }
}

}  // namespace

std::vector<v1::Vendor> ResolveVendors(const v1::Config& config, Faults& faults) {
  std::vector<v1::Vendor> vendors = BuiltInVendors();
  const v1::HamiDeviceConfig& hami = config.hami_device_config();
  if (config.vendors_size() + hami.iluvatars_size() + hami.vnpus().configs_size() > kMaxVendors) {
    faults.Add("vendors", absl::StrCat("has more than ", kMaxVendors, " entries; remove some"));
    return vendors;
  }
  ApplyHamiConfig(hami, vendors);
  for (const v1::Vendor& entry : config.vendors())
    VendorNamed(entry.name(), vendors).MergeFrom(entry);
  std::ranges::for_each(vendors, FillDefaults);
  VendorChecker checker(vendors, faults);
  for (const v1::Vendor& vendor : vendors) checker.Check(vendor);
  return vendors;
}

VendorId HardwareOf(VendorId id, absl::Span<const v1::Vendor> vendors) {
  if (!vendors[id].has_same_cards_as()) return id;
  return std::distance(vendors.begin(),
                       std::ranges::find(vendors, vendors[id].same_cards_as(), &v1::Vendor::name));
}

}  // namespace berth
