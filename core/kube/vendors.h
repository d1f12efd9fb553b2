#ifndef BERTH_CORE_KUBE_VENDORS_H_
#define BERTH_CORE_KUBE_VENDORS_H_

#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "berth/v1/config.pb.h"
#include "core/kube/faults.h"
#include "core/model/resources.h"

namespace berth {

inline constexpr std::string_view kHamiPrefix = "hami.io/";

// The built-in vendors with the configuration's changes, then the vendors that it adds.
std::vector<v1::Vendor> ResolveVendors(const v1::Config& config, Faults& faults);

// As `DeviceKind::hardware`.
VendorId HardwareOf(VendorId id, absl::Span<const v1::Vendor> vendors);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_VENDORS_H_
