#ifndef BERTH_CORE_CACHE_CLAIMS_H_
#define BERTH_CORE_CACHE_CLAIMS_H_

#include <string>
#include <vector>

#include "berth/v1/state.pb.h"
#include "core/cache/cluster_state.h"
#include "core/cache/pod_table.h"
#include "core/kube/faults.h"
#include "core/ledger/allocation.h"

namespace berth {

// A claim's devices are in the ledger as part of each pod that uses them, so that evicting those
// pods frees them. While anything else keeps them taken, the claim also stands there by itself.

// The claims of a pod that is bound. Until a claim's own record arrives, the devices of `before`,
// the pod's earlier allocation, are taken to be right. That may be null.
std::vector<ClaimUse> RecordedClaims(const Pod& pod, const Allocation* before, const DraState& dra);

// The claims of a grant that an earlier engine gave the pod.
std::vector<ClaimUse> GrantedClaims(const v1::Grant& grant, const Pod& pod, ClusterState& state,
                                    Faults& faults);

// Whether the pod is assigned with these devices.
bool Carries(const CachedPod& cached, const ClaimAllocation& claim, const ClusterState& state);

// Call after the claim or one of its pods has changed. It leaves the pod table as it is.
void SettleClaim(const std::string& key, ClusterState& state);
void SettleClaimsOf(const Pod& pod, ClusterState& state);
// The same, for a pod that has finished or been deleted.
void NoteDeparture(const Pod& gone, ClusterState& state);

// Whether a pod that has gone has left a claim that kube-controller-manager has yet to clear.
bool LeavesClaimsToClear(const Pod& gone, const ClusterState& state);

}  // namespace berth

#endif  // BERTH_CORE_CACHE_CLAIMS_H_
