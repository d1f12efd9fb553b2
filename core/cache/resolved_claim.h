#ifndef BERTH_CORE_CACHE_RESOLVED_CLAIM_H_
#define BERTH_CORE_CACHE_RESOLVED_CLAIM_H_

#include <memory>
#include <string>
#include <vector>

#include "core/cache/cluster_state.h"

namespace berth {

// Both are remembered in `state`.
std::shared_ptr<const DeviceMatches> MatchesOf(const std::vector<std::string>& selectors,
                                               ClusterState& state);
std::shared_ptr<const ResolvedClaim> Resolve(const Interned<ClaimSpec>& spec, ClusterState& state);

}  // namespace berth

#endif  // BERTH_CORE_CACHE_RESOLVED_CLAIM_H_
