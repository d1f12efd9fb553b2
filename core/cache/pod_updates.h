#ifndef BERTH_CORE_CACHE_POD_UPDATES_H_
#define BERTH_CORE_CACHE_POD_UPDATES_H_

#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "berth/v1/kubernetes.pb.h"
#include "berth/v1/state.pb.h"
#include "core/cache/cluster_state.h"
#include "core/cache/pod_table.h"
#include "core/ledger/reservation.h"
#include "core/model/pod.h"
#include "core/model/snapshot.h"

namespace berth {

// These take each pod from pending, through a grant, to bound and gone, and keep the pod table and
// the ledger in step. Each ends the life of earlier pointers to the entries of the pods it changes.

// As `ReadPod`, with the cluster's priority classes and DRA objects.
Pod ReadPodWithClaims(const v1::Pod& object, ClusterState& state);

// Reads a pod as the cluster would see it now, without keeping it.
Pod ParsePod(const v1::Pod& object, ClusterState& state);

// A failure names the pod's fault. As much as is safe has been applied all the same.
absl::Status SetPod(const v1::Pod& object, ClusterState& state);
void RemovePod(const v1::PodRef& ref, ClusterState& state);
// Removes the pods that were not sent in the open snapshot, unless they have a grant.
void RemoveUnsentPods(ClusterState& state);
// Reads the pods again, as after a change to their PodGroup or to the node pool.
void ReparsePods(std::vector<const CachedPod*> pods, ClusterState& state);

// Keeps `stored` as the example of a sound pod's shape, if it is the first.
void NoteShape(const Pod& pod, const StoredObject& stored, ClusterState& state);

// Grants a pending or unknown pod a placement where it has been found to fit. `object` is the pod's
// message, and may be null for a pod that is known.
const CachedPod& AddGrant(Placement placement, const v1::Pod* object, absl::Time now,
                          ClusterState& state);
// Takes over a grant of an earlier engine as it is.
absl::Status RestoreGrant(const v1::Grant& grant, absl::Time now, ClusterState& state);
// For an assigned pod. It does nothing to a bound one.
const CachedPod& RenewGrant(const CachedPod& cached, absl::Time now, ClusterState& state);
// For a pod with a grant. It removes one that is known only by its grant.
void ReleaseGrant(const CachedPod& cached, ClusterState& state);

}  // namespace berth

#endif  // BERTH_CORE_CACHE_POD_UPDATES_H_
