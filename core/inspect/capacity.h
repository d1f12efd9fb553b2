#ifndef BERTH_CORE_INSPECT_CAPACITY_H_
#define BERTH_CORE_INSPECT_CAPACITY_H_

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "berth/v1/inspector.pb.h"
#include "core/cluster/cluster.h"

namespace berth {

// Fills `copy` with pods of the shape, through the same call that grants a real one.
absl::StatusOr<v1::CapacityResponse> MeasureCapacity(const v1::CapacityRequest& request,
                                                     Cluster& copy, absl::Time now);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_CAPACITY_H_
