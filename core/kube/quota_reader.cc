#include "core/kube/quota_reader.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "core/kube/names.h"
#include "core/kube/quantity.h"

namespace berth {

Quota ReadQuota(const v1::ResourceQuota& object, const Settings& settings, Faults& faults) {
  const auto limit_on = [&](const Resource& resource) -> int64_t {
    const auto found = object.spec().hard().find("limits." + resource.name);
    if (resource.name.empty() || found == object.spec().hard().end()) return kUnlimited;
    if (const std::optional<Quantity> quantity = ParseQuantity(found->second.value())) {
      return resource.LimitOf(quantity->amount);
    }
    faults.Add(
        absl::StrCat("spec.hard[", found->first, "]"),
        Quoted(found->second.value()) + " is not a quantity, so it allows none; write a number");
    return 0;
  };
  Quota quota;
  for (const v1::Vendor& vendor : settings.vendors) {
    quota.push_back({limit_on(MemoryResourceOf(vendor)), limit_on({vendor.cores_resource()})});
  }
  if (std::ranges::count(quota, kNoQuota) == std::ssize(quota)) quota.clear();
  return quota;
}

}  // namespace berth
