#ifndef BERTH_CORE_INSPECT_DRAIN_H_
#define BERTH_CORE_INSPECT_DRAIN_H_

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "berth/v1/inspector.pb.h"
#include "core/cluster/cluster.h"

namespace berth {

// Takes the nodes and cards out of `copy`, evicts their pods, and plans the pods made in their
// place.
absl::StatusOr<v1::DrainResponse> RehearseDrain(const v1::DrainRequest& request, Cluster& copy,
                                                absl::Time now);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_DRAIN_H_
