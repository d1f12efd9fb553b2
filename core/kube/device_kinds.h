#ifndef BERTH_CORE_KUBE_DEVICE_KINDS_H_
#define BERTH_CORE_KUBE_DEVICE_KINDS_H_

#include "absl/types/span.h"
#include "berth/v1/config.pb.h"
#include "core/kube/registered_device.h"
#include "core/model/device.h"
#include "core/model/selector.h"

namespace berth {

// The kind of `device`, which belongs to the vendor `id` and has passed the checks of
// device_lists.h. The labels and annotations are the node's.
DeviceKind KindOf(const RegisteredDevice& device, VendorId id, absl::Span<const v1::Vendor> vendors,
                  const Labels& labels, const Labels& annotations);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_DEVICE_KINDS_H_
