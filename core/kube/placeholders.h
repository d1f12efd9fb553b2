#ifndef BERTH_CORE_KUBE_PLACEHOLDERS_H_
#define BERTH_CORE_KUBE_PLACEHOLDERS_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"
#include "berth/v1/config.pb.h"
#include "core/ledger/allocation.h"
#include "core/model/node.h"

namespace berth {

// One device share of a grant, with what the node and the pod say of it.
struct GrantedShare {
  int32_t container = 0;
  Share share;
  const Device* device = nullptr;
  // Never null: on a device without profiles, it is an empty one.
  const Profile* profile = nullptr;
  // The size of profile that the container named, or zero.
  int32_t size = 0;
};

// What a vendor's annotations can say about a grant. The allocation must have a device share of
// that vendor.
struct GrantFacts {
  const Allocation& allocation;
  const Node& node;
  VendorId id;
  const v1::Vendor& vendor;
  absl::Time granted;
  // Those of the vendor, in container order. `FillPlaceholders` sets them.
  std::vector<GrantedShare> shares;
};

// `pattern`, with each of its placeholders, such as {index}, filled in.
std::string FillPlaceholders(std::string_view pattern, GrantFacts facts);

// The first word in braces that is not a placeholder.
std::optional<std::string> FindUnknownPlaceholder(std::string_view pattern);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_PLACEHOLDERS_H_
