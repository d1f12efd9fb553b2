#ifndef BERTH_CORE_KUBE_DEVICE_KINDS_H_
#define BERTH_CORE_KUBE_DEVICE_KINDS_H_

#include "absl/types/span.h"
#include "berth/v1/config.pb.h"
#include "core/kube/registered_device.h"
#include "core/model/device.h"
#include "core/model/selector.h"

namespace berth {

// What a checked `device` of the vendor `id` is, on a node with these labels and annotations.
DeviceKind KindOf(const RegisteredDevice& device, VendorId id, absl::Span<const v1::Vendor> vendors,
                  const Labels& labels, const Labels& annotations);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_DEVICE_KINDS_H_
