#include "core/cache/claims.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/kube/claim_reader.h"

namespace berth {
namespace {

// Null if the pod is not assigned with a claim of this key.
const ClaimUse* FindUse(const CachedPod& cached, std::string_view key, const ClusterState& state) {
  if (!cached.assigned) return nullptr;
  const std::vector<ClaimUse>& uses = state.AllocationOf(*cached.assigned).claims;
  const auto found =
      std::ranges::find_if(uses, [&](const ClaimUse& use) { return use.claim->key == key; });
  return found == uses.end() ? nullptr : &*found;
}

// Whether its devices would stay taken if all its pods in the ledger went.
bool MustStand(const std::string& key, const CachedClaim& cached, const ClusterState& state) {
  const ResourceClaim& claim = cached.claim;
  if (claim.allocation == nullptr) return false;
  absl::flat_hash_set<std::string_view> uids;
  for (const CachedPod* user : state.pods.UsersOf(key)) {
    if (Carries(*user, *claim.allocation, state)) uids.insert(user->pod->uid);
  }
  const auto is_carried = [&](const std::string& uid) {
    return uid.empty() || uids.contains(uid) || uids.contains("") ||
           std::ranges::count(cached.gone, uid) > 0;
  };
  return uids.empty() || !std::ranges::all_of(claim.consumers, is_carried);
}

}  // namespace

std::vector<ClaimUse> RecordedClaims(const Pod& pod, const Allocation* before,
                                     const DraState& dra) {
  std::vector<ClaimUse> uses;
  for (int32_t i = 0; i < std::ssize(pod.claims); ++i) {
    const std::string& key = pod.claims[i].key;
    const CachedClaim* cached = dra.claims.Find(key);
    if (cached != nullptr && cached->claim.allocation != nullptr) {
      uses.push_back({cached->claim.allocation, i});
    } else if (before != nullptr) {
      const auto found = std::ranges::find_if(before->claims, [&](const ClaimUse& use) {
        return use.claim->key == key && (!key.empty() || use.position == i);
      });
      if (found != before->claims.end()) uses.push_back({found->claim, i});
    }
  }
  return uses;
}

std::vector<ClaimUse> GrantedClaims(const v1::Grant& grant, const Pod& pod, ClusterState& state,
                                    Faults& faults) {
  std::vector<ClaimUse> uses;
  if (grant.claims_size() > std::ssize(pod.claims))
    faults.Add("claims", "has more entries than the pod has claims; send it as Allocate gave it");
  for (int32_t i = 0; i < std::min<int64_t>(grant.claims_size(), std::ssize(pod.claims)); ++i) {
    uses.push_back({std::make_shared<ClaimAllocation>(
                        ReadAllocation(pod.claims[i].key, grant.claims(i).allocation(),
                                       *pod.request->claims[i], state.catalog.names, faults)),
                    i});
  }
  return uses;
}

bool Carries(const CachedPod& cached, const ClaimAllocation& claim, const ClusterState& state) {
  const ClaimUse* use = FindUse(cached, claim.key, state);
  return use != nullptr && use->claim->IsSameAs(claim);
}

void SettleClaim(const std::string& key, ClusterState& state) {
  const CachedClaim* cached = state.dra.claims.Find(key);
  if (cached == nullptr) return;
  const std::shared_ptr<const ClaimAllocation> standing =
      MustStand(key, *cached, state) ? cached->claim.allocation : nullptr;
  const bool is_abandoned = standing != nullptr && !cached->claim.consumers.empty() &&
                            std::ranges::all_of(cached->claim.consumers, [&](const auto& uid) {
                              return std::ranges::count(cached->gone, uid) > 0;
                            });
  if (is_abandoned || state.ledger.IsAbandoned(key)) {
    state.ledger.SetAbandoned(key, is_abandoned ? standing : nullptr);
    // Preemptors have been waiting to see what becomes of it.
    if (!is_abandoned) ++state.departures;
  }
  if (standing == cached->standing) return;
  if (standing != nullptr) state.ledger.CountStandingClaim(standing, 1);
  if (const auto before = std::exchange(state.dra.claims.Edit(key).standing, standing)) {
    state.ledger.CountStandingClaim(before, -1);
    if (!state.ledger.claims().Has(key)) ++state.departures;
  }
}

void SettleClaimsOf(const Pod& pod, ClusterState& state) {
  for (const PodClaim& claim : pod.claims) {
    if (!claim.key.empty()) SettleClaim(claim.key, state);
  }
}

void NoteDeparture(const Pod& gone, ClusterState& state) {
  for (const PodClaim& used : gone.claims) {
    const CachedClaim* cached = state.dra.claims.Find(used.key);
    if (cached != nullptr && std::ranges::count(cached->claim.consumers, gone.uid) > 0)
      state.dra.claims.Edit(used.key).gone.push_back(gone.uid);
  }
  SettleClaimsOf(gone, state);
}

bool LeavesClaimsToClear(const Pod& gone, const ClusterState& state) {
  return std::ranges::any_of(gone.claims, [&](const PodClaim& used) {
    const CachedClaim* cached = state.dra.claims.Find(used.key);
    return cached != nullptr && cached->standing != nullptr &&
           std::ranges::count(cached->claim.consumers, gone.uid) > 0;
  });
}

}  // namespace berth
