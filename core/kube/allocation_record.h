#ifndef BERTH_CORE_KUBE_ALLOCATION_RECORD_H_
#define BERTH_CORE_KUBE_ALLOCATION_RECORD_H_

#include <memory>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "core/kube/annotations.h"
#include "core/kube/faults.h"
#include "core/ledger/allocation.h"
#include "core/model/pod.h"
#include "core/model/selector.h"
#include "core/model/settings.h"

namespace berth {

// HAMi's allocation records: the pod annotations that tell the device plugin, and the engine after
// a restart, which share of which card each container has.

// After a vendor's `bind_prefix`, the annotation that names the node of its record.
inline constexpr std::string_view kAssignedNode = "vgpu-node";

// What the records in `annotations` say that `pod` has on `node`. A record that cannot be trusted
// is a fault, and is listed in `Allocation::broken_records`.
Allocation ReadRecords(std::shared_ptr<const Pod> pod, const Labels& annotations,
                       std::string_view node, const Settings& settings, Faults& faults);

// Whether `annotations` hold any vendor's record.
bool HasRecord(const Labels& annotations, const Settings& settings);

// The vendors with shared cards in `allocation`.
absl::InlinedVector<VendorId, 2> RecordedVendors(const Allocation& allocation);

// The permanent records of those vendors. `allocation` is on `node`.
StringMap RecordsOf(const Allocation& allocation, const Node& node, const Settings& settings);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_ALLOCATION_RECORD_H_
