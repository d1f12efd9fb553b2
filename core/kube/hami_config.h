#ifndef BERTH_CORE_KUBE_HAMI_CONFIG_H_
#define BERTH_CORE_KUBE_HAMI_CONFIG_H_

#include <string_view>
#include <vector>

#include "berth/v1/config.pb.h"

namespace berth {

// The vendor of that name, which is added if there is none.
v1::Vendor& VendorNamed(std::string_view name, std::vector<v1::Vendor>& vendors);

// Changes the built-in `vendors` as HAMi's device-config.yaml says.
void ApplyHamiConfig(const v1::HamiDeviceConfig& hami, std::vector<v1::Vendor>& vendors);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_HAMI_CONFIG_H_
