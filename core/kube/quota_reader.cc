#include "core/kube/quota_reader.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "core/kube/quantity.h"

namespace berth {

Quota ReadQuota(const v1::ResourceQuota& object, const Settings& settings, Faults& faults) {
  const auto limit_on = [&](const std::string& resource, int64_t unit) -> int64_t {
    const auto found = object.spec().hard().find("limits." + resource);
    if (resource.empty() || found == object.spec().hard().end()) return kUnlimited;
    if (const std::optional<Quantity> quantity = ParseQuantity(found->second.value())) {
      return std::min(quantity->amount, kUnlimited / unit) * unit;
    }
    faults.Add(
        absl::StrCat("spec.hard[", found->first, "]"),
        Quoted(found->second.value()) + " is not a quantity, so it allows none; write a number");
    return 0;
  };
  Quota quota;
  for (const v1::Vendor& vendor : settings.vendors) {
    quota.push_back({limit_on(vendor.memory_resource(), vendor.memory_factor()),
                     limit_on(vendor.cores_resource(), 1)});
  }
  if (std::ranges::count(quota, kNoQuota) == std::ssize(quota)) quota.clear();
  return quota;
}

}  // namespace berth
