#ifndef BERTH_CORE_KUBE_PLACEHOLDERS_H_
#define BERTH_CORE_KUBE_PLACEHOLDERS_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/time/time.h"
#include "berth/v1/config.pb.h"
#include "core/ledger/allocation.h"
#include "core/model/node.h"

namespace berth {

// What one vendor's annotations can tell of a grant. The booking must have a seat of the vendor.
struct GrantFacts {
  const Allocation& allocation;
  const Node& node;
  VendorId id;
  const v1::Vendor& vendor;
  absl::Time granted;
};

// `pattern`, with each of its placeholders, such as {index}, filled in.
std::string FillPlaceholders(std::string_view pattern, const GrantFacts& facts);

// The first word in braces that is not a placeholder.
std::optional<std::string> FindUnknownPlaceholder(std::string_view pattern);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_PLACEHOLDERS_H_
