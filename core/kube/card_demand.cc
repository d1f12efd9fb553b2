#include "core/kube/card_demand.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"

namespace berth {

std::optional<CardDemand> ReadCardDemand(VendorId vendor_id, ResourcePath path_of, Catalog& catalog,
                                         Faults& faults, Resources& amounts) {
  const v1::Vendor& vendor = catalog.settings.vendors[vendor_id];
  const auto given = [&](std::string_view name) -> std::optional<int64_t> {
    for (const auto& [resource, amount] : amounts.others()) {
      if (resource->name == name) return amount;
    }
    return std::nullopt;
  };
  const auto fault = [&](std::string_view name, const auto&... problem) {
    faults.Add(path_of(name), absl::StrCat(problem...));
  };
  std::optional<int64_t> count = given(vendor.count_resource());
  const std::optional<int64_t> memory = given(vendor.memory_resource());
  const std::optional<int64_t> percent = given(vendor.memory_percentage_resource());
  const std::optional<int64_t> cores = given(vendor.cores_resource());
  if (!count && (memory || percent || cores)) {
    count = vendor.default_count();
    amounts.Set(catalog.names.ResourceNamed(vendor.count_resource()), *count);
  }
  if (count.value_or(0) == 0) return std::nullopt;

  CardDemand demand{.vendor = vendor_id};
  if (*count > kMaxDevicesPerNode) {
    fault(vendor.count_resource(), *count, " is more cards than a node may have; write at most ",
          kMaxDevicesPerNode);
  }
  demand.count = std::min<int64_t>(*count, kMaxDevicesPerNode);
  if (percent > kWholePercent) {
    fault(vendor.memory_percentage_resource(), *percent, " is out of range; write 1 to 100");
  }

  if (memory > kMaxDeviceMemoryMib / vendor.memory_factor()) {
    const int64_t unit_bytes = int64_t{vendor.memory_factor()} << 20;
    fault(vendor.memory_resource(), *memory, " is too large, as this field counts units of ",
          vendor.memory_factor(), " MiB and not bytes; for ", FormatAmount(kMemory, *memory),
          " write ", (*memory + unit_bytes - 1) / unit_bytes);
  } else if (memory > 0) {
    demand.memory_mib = *memory * vendor.memory_factor();
  } else if (percent > 0) {
    demand.memory_percent = std::min<int64_t>(*percent, kWholePercent);
  } else {
    demand.memory_mib = vendor.default_memory_mib();
  }

  const bool wants_all_memory = percent ? percent == kWholePercent : !memory;
  const int64_t default_cores = wants_all_memory ? kWholePercent : vendor.default_cores();
  demand.cores = std::min<int64_t>(cores.value_or(default_cores), kWholePercent);
  return demand;
}

}  // namespace berth
