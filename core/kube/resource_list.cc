#include "core/kube/resource_list.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "core/kube/quantity.h"

namespace berth {

void ReadResourceList(const ResourceList& list, FieldPath path, Excess excess, Names& names,
                      Faults& faults, Resources& amounts, const ResourceList* requests) {
  // A map has no order, so the fault reported is the one with the first name.
  std::optional<std::pair<std::string_view, std::string>> first_fault;
  const int64_t most = excess == Excess::kIsFault ? kMaxPodAmount : kUnlimited;
  for (const auto& [name, text] : list) {
    const Interned<Resource> resource = names.ResourceNamed(name);
    if (requests != nullptr && !resource->BelongsToVendor() && requests->contains(name)) continue;
    const std::optional<Quantity> quantity = ParseQuantity(text.value(), name == kCpu ? 3 : 0);
    if (quantity) {
      amounts.Set(resource, std::min(quantity->amount, most));
    } else if (resource->role == Resource::Role::kDeviceCount && excess == Excess::kIsFault) {
      // If the pod runs, it may be on every card.
      amounts.Set(resource, kMaxDevicesPerNode);
    }

    std::string_view problem;
    if (!quantity) {
      problem = " is not a quantity of zero or more; write one such as 2, 500m or 4Gi";
    } else if (!quantity->exact && IsExtendedResource(name)) {
      problem = " is not a whole number, as an extended resource must be";
    } else if (quantity->amount > kMaxPodAmount && excess == Excess::kIsFault) {
      problem = " is above the limit of 2^50 (1Pi); ask for less";
    }
    if (!problem.empty() && (!first_fault || name < first_fault->first)) {
      first_fault.emplace(name, absl::StrCat(Quoted(text.value()), problem));
    }
  }
  if (first_fault)
    faults.Add(absl::StrCat(path(), "[", first_fault->first, "]"), first_fault->second);
}

}  // namespace berth
