#include "core/fit/cluster_rules.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "berth/v1/refusal.pb.h"
#include "core/ledger/allocation.h"

namespace berth {
namespace {

bool IsFree(const HostPort& port, const NodeInfo& info, Obstacles* obstacles) {
  for (const Occupant& other : info.pods_with_ports()) {
    const auto conflicts = [&](const HostPort& taken) { return taken.ConflictsWith(port); };
    if (std::ranges::none_of(other.pod->constraints().ports, conflicts)) continue;
    return obstacles != nullptr &&
           Refuse({v1::Obstacle::CODE_HOST_PORT_IN_USE, info.name(), "",
                   absl::StrCat(port.number, "/", port.protocol, ", by ", DescribeOccupant(other)),
                   0, 0, true},
                  obstacles);
  }
  return true;
}

std::string WhyClaimsNotReady(const Pod& pod, const Ledger& ledger) {
  const PodClaim* full = ledger.claims().FindFull(pod);
  if (full == nullptr || !pod.why_claims_not_ready.empty()) return pod.why_claims_not_ready;
  return absl::StrCat("its ResourceClaim ", full->key, " has the most pods that it may have, ",
                      kMaxClaimUsers);
}

}  // namespace

ClusterRules::ClusterRules(const Pod& pod, const Ledger& ledger, Scope scope,
                           const Future* future) {
  if (scope == Scope::kNone) return;
  const PodConstraints& constraints = pod.constraints();
  const PodIndex& pods = future != nullptr ? future->pods : ledger.pods();
  const bool has_affinity = scope == Scope::kAll && !constraints.affinity.empty();
  const bool has_spread = scope == Scope::kAll && !constraints.spread.empty();
  AntiAffinityRule anti_affinity(pod, ledger, pods);
  std::string why_claims_not_ready = WhyClaimsNotReady(pod, ledger);
  if (anti_affinity.empty() && !has_affinity && !has_spread && constraints.ports.empty() &&
      pod.volumes.empty() && why_claims_not_ready.empty())
    return;

  rules_ = std::make_unique<Rules>(
      Rules{constraints.ports, std::move(anti_affinity), std::move(why_claims_not_ready)});
  if (has_affinity) rules_->affinity.emplace(pod, ledger, future != nullptr ? &pods : nullptr);
  if (has_spread) rules_->spread.emplace(pod, ledger, pods);
  if (!pod.volumes.empty())
    rules_->volumes.emplace(pod, ledger, future != nullptr ? future->volumes : ledger.volumes());
}

FitFailure ClusterRules::not_ready() const {
  if (empty()) return {};
  if (rules_->volumes && !rules_->volumes->why_not_ready().empty())
    return {v1::Obstacle::CODE_VOLUME_CLAIM_NOT_READY, "", "", rules_->volumes->why_not_ready()};
  return {v1::Obstacle::CODE_RESOURCE_CLAIM_NOT_READY, "", "", rules_->why_claims_not_ready};
}

std::optional<v1::Refusal> CheckClaims(const Pod& pod, const Ledger& ledger) {
  const VolumeRules volumes(pod, ledger, ledger.volumes());
  v1::Refusal refusal;
  if (!volumes.why_not_ready().empty()) {
    Prepend(v1::Obstacle::CODE_VOLUME_CLAIM_NOT_READY, volumes.why_not_ready(), refusal);
  } else if (const std::string why = WhyClaimsNotReady(pod, ledger); !why.empty()) {
    // No new node would help, so an autoscaler must not see the pod as unschedulable.
    refusal = HeldRefusal(v1::Obstacle::CODE_RESOURCE_CLAIM_NOT_READY, why);
  } else {
    return std::nullopt;
  }
  return refusal;
}

bool ClusterRules::Rules::Admit(const NodeInfo& info, Obstacles* obstacles) const {
  return (!spread || spread->HasLabels(info, obstacles)) &&
         (!affinity || affinity->Check(info, {}, obstacles)) &&
         (!volumes || volumes->Reach(info, obstacles));
}

bool ClusterRules::Rules::Allow(const NodeInfo& info, Departures gone, Obstacles* obstacles) const {
  return anti_affinity.Check(info, gone, obstacles) &&
         (!spread || spread->Check(info, gone, obstacles)) &&
         (!affinity || gone.empty() || affinity->Check(info, gone, obstacles)) &&
         std::ranges::all_of(ports,
                             [&](const HostPort& port) { return IsFree(port, info, obstacles); }) &&
         (!volumes || volumes->Check(info, gone, obstacles));
}

}  // namespace berth
