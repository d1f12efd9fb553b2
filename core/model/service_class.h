#ifndef BERTH_CORE_MODEL_SERVICE_CLASS_H_
#define BERTH_CORE_MODEL_SERVICE_CLASS_H_

#include "core/model/share.h"

namespace berth {

// The tenants of a vendor that has classes and QoS policies.
inline constexpr Tenants kUnclassed = 1 << 0;
inline constexpr Tenants kOnline = 1 << 1;
inline constexpr Tenants kOffline = 1 << 2;
inline constexpr Tenants kFirstQosPolicy = 1 << 3;
inline constexpr Tenants kEveryQosPolicy = 7 * kFirstQosPolicy;

// A vendor that splits a device into equal parts has a tenant for each size, from this one up.
inline constexpr Tenants kFirstSize = 1 << 6;
inline constexpr int kMaxEqualSizes = 10;
inline constexpr Tenants kEverySize = ((1 << kMaxEqualSizes) - 1) * kFirstSize;

}  // namespace berth

#endif  // BERTH_CORE_MODEL_SERVICE_CLASS_H_
