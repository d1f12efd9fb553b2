#ifndef BERTH_CORE_INSPECT_DEFRAG_H_
#define BERTH_CORE_INSPECT_DEFRAG_H_

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "berth/v1/inspector.pb.h"
#include "core/cluster/cluster.h"
#include "core/inspect/capture.h"

namespace berth {

// Searches `copy`, which was rebuilt from `capture`, for the fewest moves that reach the request's
// goal.
absl::StatusOr<v1::DefragResponse> PlanDefrag(const v1::DefragRequest& request,
                                              const Capture& capture, Cluster& copy,
                                              absl::Time now);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_DEFRAG_H_
