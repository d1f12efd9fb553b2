#ifndef BERTH_CORE_CACHE_DRA_OBJECTS_H_
#define BERTH_CORE_CACHE_DRA_OBJECTS_H_

#include <string>

#include "berth/v1/dra.pb.h"
#include "core/cache/cluster_state.h"
#include "core/kube/faults.h"

namespace berth {

// In each of these, a null object has been deleted.
void UpdateDeviceClass(const std::string& name, const v1::DeviceClass* object, Faults& faults,
                       ClusterState& state);
void UpdateClaimTemplate(const std::string& key, const v1::ResourceClaimTemplate* object,
                         Faults& faults, ClusterState& state);
void UpdateResourceClaim(const std::string& key, const v1::ResourceClaim* object, Faults& faults,
                         ClusterState& state);

// Brings the pools, their nodes and the pending pods up to the objects that have been set.
void RefreshDra(ClusterState& state);

// Reads the pending pods again whose selectors now match other sorts of device. `expression` is the
// one that has new verdicts, or null if the devices have changed.
void RefreshMatches(const std::string* expression, ClusterState& state);

// Does nothing while a selector has yet to be evaluated.
void RereadProvisionalPods(ClusterState& state);

// For a rehearsal: gives the pod new claims like those that it names.
void UseClaimsAsTemplates(v1::Pod& object, ClusterState& state);

// For a rehearsal: does what kube-controller-manager would once this pod has gone.
void ClearClaimsOf(const Pod& gone, ClusterState& state);

}  // namespace berth

#endif  // BERTH_CORE_CACHE_DRA_OBJECTS_H_
