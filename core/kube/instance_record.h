#ifndef BERTH_CORE_KUBE_INSTANCE_RECORD_H_
#define BERTH_CORE_KUBE_INSTANCE_RECORD_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "core/ledger/allocation.h"

namespace berth {

// The annotation that says which MIG instance each entry of a vendor's allocation record is.

// Empty if none of the vendor's seats is an instance.
std::string InstanceRecordOf(const Allocation& allocation, VendorId vendor);

// Gives `device_shares`, which are one vendor's in the order of its record, their profiles and
// slices.
absl::Status ReadInstanceRecord(std::string_view text, absl::Span<DeviceShare> device_shares);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_INSTANCE_RECORD_H_
