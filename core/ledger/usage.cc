#include "core/ledger/usage.h"

#include <algorithm>

namespace berth {

bool IsMeasuredOnCards(const Resource& resource) {
  return resource.BelongsToVendor() && resource.role != Resource::Role::kDeviceOther;
}

double MeasureShare(const Resource& resource, const DeviceKind& kind, const Share& share) {
  if (kind.vendor != resource.vendor || kind.resource.get() != nullptr) return 0;
  if (resource.role == Resource::Role::kDeviceMemory) return share.memory_mib;
  if (resource.role == Resource::Role::kDeviceCores) return share.cores;
  return kind.FractionTaken(share);
}

Usage UsageOf(const NodeLoad& load, const Resource& resource) {
  Usage usage;
  if (!IsMeasuredOnCards(resource)) {
    usage.total = load.allocatable.Get(resource);
    usage.used = load.used.Get(resource);
    usage.idle = std::max(usage.total - usage.used, 0.0);
    return usage;
  }
  for (const DeviceLoad& device : load.devices) {
    const double whole = MeasureShare(resource, *device.kind, device.kind->capacity);
    usage.total += whole;
    usage.used += MeasureShare(resource, *device.kind, device.used());
    if (device.open() && device.idle()) usage.idle += whole;
  }
  return usage;
}

}  // namespace berth
