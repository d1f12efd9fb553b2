#ifndef BERTH_CORE_KUBE_VENDORS_H_
#define BERTH_CORE_KUBE_VENDORS_H_

#include <vector>

#include "berth/v1/config.pb.h"
#include "core/kube/faults.h"

namespace berth {

// The built-in vendors with the configuration's changes, then the vendors that it adds.
std::vector<v1::Vendor> ResolveVendors(const v1::Config& config, Faults& faults);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_VENDORS_H_
