#ifndef BERTH_CORE_KUBE_CARD_DEMAND_H_
#define BERTH_CORE_KUBE_CARD_DEMAND_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/kube/catalog.h"
#include "core/kube/faults.h"
#include "core/model/request.h"
#include "core/model/resources.h"

namespace berth {

// Gives the path of the field in which a container names a resource.
using ResourcePath = absl::FunctionRef<std::string(std::string_view resource)>;

// What a container with these `amounts` needs of one vendor's cards, after the defaults of HAMi's
// webhook. A count that is left out is added to `amounts`, as the kubelet will count it.
std::optional<CardDemand> ReadCardDemand(VendorId vendor, ResourcePath path_of, Catalog& catalog,
                                         Faults& faults, Resources& amounts);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_CARD_DEMAND_H_
