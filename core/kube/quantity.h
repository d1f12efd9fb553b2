#ifndef BERTH_CORE_KUBE_QUANTITY_H_
#define BERTH_CORE_KUBE_QUANTITY_H_

#include <cstdint>
#include <optional>
#include <string_view>

namespace berth {

struct Quantity {
  // Rounded up, as Kubernetes does. Past the range of the type it is the largest value.
  int64_t amount = 0;
  // Whether no rounding was needed.
  bool exact = true;
};

// Reads a Kubernetes quantity, such as "250m", "1.5Gi" or "1e3", in units of 10^-`decimals`.
// Nothing if it is malformed or negative.
std::optional<Quantity> ParseQuantity(std::string_view text, int decimals = 0);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_QUANTITY_H_
