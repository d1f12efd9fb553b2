#ifndef BERTH_CORE_KUBE_CARD_DEMAND_READER_H_
#define BERTH_CORE_KUBE_CARD_DEMAND_READER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/kube/catalog.h"
#include "core/kube/faults.h"
#include "core/model/card_demand.h"
#include "core/model/resources.h"

namespace berth {

// A limit that admission sets. The name is the vendor's own string.
struct LimitEdit {
  int32_t container = 0;
  std::string_view resource;
  int64_t amount = 0;
};

// One container, as the reader of its demands sees it.
struct ContainerAsk {
  int32_t position = 0;
  ContainerRole role = ContainerRole::kApp;
  // Of the pod.
  const Labels& annotations;
  // Gives the path of the field in which the container names a resource.
  absl::FunctionRef<std::string(std::string_view resource)> path_of;
  // Changed as admission would change them, since the kubelet will count that.
  Resources& amounts;
  // Gains those changes, unless it is null.
  std::vector<LimitEdit>* edits = nullptr;
};

// What the container needs of one vendor's cards, after the defaults and rounding of HAMi's
// webhook. A container that has been through those reads the same.
std::optional<CardDemand> ReadCardDemand(VendorId vendor, const ContainerAsk& ask, Catalog& catalog,
                                         Faults& faults);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_CARD_DEMAND_READER_H_
