#ifndef BERTH_CORE_INSPECT_FINDINGS_H_
#define BERTH_CORE_INSPECT_FINDINGS_H_

#include "absl/time/time.h"
#include "berth/v1/inspector.pb.h"
#include "core/cache/cluster_state.h"
#include "google/protobuf/repeated_ptr_field.h"

namespace berth {

// Checks every node's allocations, cards and lock. The result is sorted by kind, then by node.
google::protobuf::RepeatedPtrField<v1::Finding> Audit(const ClusterState& cluster, absl::Time now);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_FINDINGS_H_
