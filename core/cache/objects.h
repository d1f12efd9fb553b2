#ifndef BERTH_CORE_CACHE_OBJECTS_H_
#define BERTH_CORE_CACHE_OBJECTS_H_

#include <vector>

#include "absl/time/time.h"
#include "berth/v1/state.pb.h"
#include "core/cache/cluster_state.h"
#include "core/model/snapshot.h"

namespace berth {

// Applies a caller's changes, and returns what is wrong with them. One bad object stops no other.
std::vector<v1::Problem> ApplyChanges(const v1::Changes& changes, absl::Time now,
                                      ClusterState& state);

// A snapshot is applied in place, so that it needs no second copy of the cluster and grants outlive
// it. Ending it removes what it did not mention.
void BeginSnapshot(ClusterState& state);
void EndSnapshot(ClusterState& state);

// Every object and grant, in an order that rebuilds the same ledger.
Snapshot ListObjects(const ClusterState& state);

// The faults that stand in queues, PodGroups, HyperNodes, disruption budgets and storage objects.
std::vector<v1::Problem> StandingProblems(const ClusterState& state);

}  // namespace berth

#endif  // BERTH_CORE_CACHE_OBJECTS_H_
