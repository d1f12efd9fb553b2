#ifndef BERTH_CORE_CACHE_LEARNT_H_
#define BERTH_CORE_CACHE_LEARNT_H_

#include "absl/status/status.h"
#include "berth/v1/snapshot.pb.h"
#include "core/cache/cluster_state.h"

namespace berth {

// What lookahead has learnt, as a snapshot's header has it.
v1::Learnt SaveLearnt(const ClusterState& state);

// Replaces what the cluster, whose objects are loaded, has learnt. The shapes are read under the
// cluster's own settings. A failure names the field, and changes no decision.
absl::Status LoadLearnt(const v1::Learnt& learnt, ClusterState& state);

}  // namespace berth

#endif  // BERTH_CORE_CACHE_LEARNT_H_
