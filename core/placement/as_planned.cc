#include "core/placement/as_planned.h"

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "core/fit/card_policy.h"
#include "core/ledger/node_info.h"
#include "core/model/card_demand.h"
#include "core/placement/node_filter.h"

namespace berth {
namespace {

bool HasDevice(const Allocation& allocation, int32_t container, std::string_view device_id) {
  return std::ranges::any_of(allocation.device_shares, [&](const DeviceShare& device_share) {
    return device_share.container == container && device_share.device_id == device_id;
  });
}

}  // namespace

bool KeepsToPlan(const Allocation& allocation, const Allocation& planned) {
  const auto has_same_devices = [](const ClaimUse& a, const ClaimUse& b) {
    return std::ranges::is_permutation(a.claim->results, b.claim->results);
  };
  return std::ranges::equal(allocation.claims, planned.claims, has_same_devices) &&
         std::ranges::all_of(allocation.device_shares, [&](const DeviceShare& device_share) {
           return device_share.plain ||
                  HasDevice(planned, device_share.container, device_share.device_id);
         });
}

std::optional<Placement> FitAsPlanned(const std::shared_ptr<const Pod>& pod,
                                      const Placement& planned, const Settings& settings,
                                      const Ledger& ledger, ClusterRules::Scope scope) {
  // Prefer the planned cards: another may look better only because it is draining for another job.
  const RankCardsBy policy([&](const NodeInfo& info, const CardDemand& demand,
                               const Candidate& card) {
    return HasDevice(planned.allocation, demand.container, info.node().devices[card.device].id) ? 1
                                                                                                : 0;
  });
  ClaimContext claims = ClaimContext::Of(*pod, ledger);
  claims.planned = &planned.allocation;
  return NodeFilter(settings, LimitingQuota(*pod, ledger), ClusterRules(*pod, ledger, scope),
                    std::move(claims), *pod, policy)
      .Place(pod, ledger.info(planned.node));
}

}  // namespace berth
