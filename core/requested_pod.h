#ifndef BERTH_CORE_REQUESTED_POD_H_
#define BERTH_CORE_REQUESTED_POD_H_

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "berth/v1/kubernetes.pb.h"
#include "berth/v1/state.pb.h"
#include "core/cache/cluster_state.h"
#include "core/cache/pod_table.h"
#include "core/model/pod.h"

namespace berth {

// The pod that a call is about.
struct RequestedPod {
  std::shared_ptr<const Pod> pod;
  // Its entry if it is granted or bound already, and otherwise null.
  const CachedPod* assigned = nullptr;
};

// Both fail for a malformed pod, unless it is assigned.
absl::StatusOr<RequestedPod> ReadRequestedPod(const v1::Pod& object, ClusterState& state);
absl::StatusOr<RequestedPod> FindRequestedPod(const v1::PodRef& ref, const ClusterState& state);

// Fails if the pod of that name is assigned for something else, or to another node than `node`,
// which may be empty.
absl::Status CheckConflict(const RequestedPod& requested, const std::string& node,
                           const ClusterState& state);

}  // namespace berth

#endif  // BERTH_CORE_REQUESTED_POD_H_
