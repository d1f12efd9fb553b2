#ifndef BERTH_CORE_KUBE_RESOURCE_LIST_H_
#define BERTH_CORE_KUBE_RESOURCE_LIST_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/kube/faults.h"
#include "core/kube/names.h"
#include "core/model/resources.h"
#include "google/protobuf/map.h"
#include "google/protobuf/wrappers.pb.h"

namespace berth {

using ResourceList = google::protobuf::Map<std::string, google::protobuf::StringValue>;

// Gives the path of a field. Only a fault needs it, so it is not built before.
using FieldPath = absl::FunctionRef<std::string()>;

// Whether an amount above `kMaxPodAmount` is a fault, as in a pod. Either way it is capped.
enum class Excess : uint8_t { kIsFault, kIsCapped };

// Sets each of the list's resources in `amounts`, and leaves the others as they are. With
// `requests`, the list holds limits, and one that a request replaces is not read.
void ReadResourceList(const ResourceList& list, FieldPath path, Excess excess, Names& names,
                      Faults& faults, Resources& amounts, const ResourceList* requests = nullptr);

// The amount of an extended resource, if `amounts` has an entry for it.
inline std::optional<int64_t> AmountOf(const Resources& amounts, std::string_view name) {
  for (const auto& [resource, amount] : amounts.others()) {
    if (resource->name == name) return amount;
  }
  return std::nullopt;
}

}  // namespace berth

#endif  // BERTH_CORE_KUBE_RESOURCE_LIST_H_
