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
  for (const auto& [name, text] : list) {
    const std::optional<Quantity> quantity = ParseQuantity(text.value(), name == kCpu ? 3 : 0);
    std::string_view problem;
    if (!quantity) {
      problem = " is not a quantity of zero or more; write one such as 2, 500m or 4Gi";
    } else if (!quantity->exact && name.find('/') != std::string::npos) {
      problem = " is not a whole number, as an extended resource must be";
    } else if (quantity->amount > kMaxPodAmount && excess == Excess::kIsFault) {
      if (requests != nullptr && requests->contains(name) &&
          !names.ResourceNamed(name)->BelongsToVendor())
        continue;
      problem = " is above the limit of 2^50 (1Pi); ask for less";
    } else {
      amounts.Set(names.ResourceNamed(name), std::min(quantity->amount, kUnlimited));
      continue;
    }
    if (!first_fault || name < first_fault->first) {
      first_fault.emplace(name, absl::StrCat(Quoted(text.value()), problem));
    }
  }
  if (first_fault)
    faults.Add(absl::StrCat(path(), "[", first_fault->first, "]"), first_fault->second);
}

}  // namespace berth
