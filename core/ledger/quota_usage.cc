#include "core/ledger/quota_usage.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/ledger/closed_cards.h"
#include "core/model/card_demand.h"
#include "core/model/container_role.h"
#include "core/model/device.h"
#include "core/model/selector.h"

namespace berth {

Quota QuotaUsage::Left(std::string_view namespace_name, const ScopedQuota& quota) const {
  Quota left = quota.limit;
  const std::vector<Use>* uses = used_.Find(namespace_name);
  if (uses == nullptr) return left;
  for (const auto& [scopes, vendor, total] : *uses) {
    if (!Matches(quota.scope, scopes)) continue;
    left[vendor].memory_mib -= total.memory_mib;
    left[vendor].cores -= total.cores;
  }
  return left;
}

Quota QuotaUsage::Left(const Pod& pod) const {
  Quota least;
  const auto quotas = limits_->find(pod.namespace_name());
  if (quotas == limits_->end()) return least;
  for (const ScopedQuota& quota : quotas->second) {
    if (!Matches(quota.scope, pod.scopes)) continue;
    Quota left = Left(pod.namespace_name(), quota);
    for (size_t vendor = 0; vendor < least.size(); ++vendor) {
      left[vendor] = {std::min(left[vendor].memory_mib, least[vendor].memory_mib),
                      std::min(left[vendor].cores, least[vendor].cores)};
    }
    least = std::move(left);
  }
  return least;
}

void QuotaUsage::SetLimits(std::string_view namespace_name, std::vector<ScopedQuota> quotas) {
  if (quotas.empty()) {
    limits_.Edit().erase(namespace_name);
  } else {
    limits_.Edit()[namespace_name] = std::move(quotas);
  }
}

void QuotaUsage::Charge(const Pod& pod, VendorId vendor, const Share& share, int sign) {
  std::vector<Use>& uses = used_.Edit(pod.namespace_name());
  auto use = std::ranges::find_if(
      uses, [&](const Use& other) { return other.vendor == vendor && other.scopes == pod.scopes; });
  if (use == uses.end()) use = uses.insert(use, {pod.scopes, vendor});
  use->total.Add(share, sign);
  if (use->total == CardTotal{}) uses.erase(use);
  if (uses.empty()) used_.Erase(pod.namespace_name());
}

void QuotaUsage::Count(const Allocation& allocation, int sign) {
  const Pod& pod = *allocation.pod;
  for (const DeviceShare& first : allocation.device_shares) {
    const auto on_same_card = [&](const DeviceShare& device_share) {
      return device_share.vendor == first.vendor && device_share.device_id == first.device_id;
    };
    if (first.plain || &*std::ranges::find_if(allocation.device_shares, on_same_card) != &first)
      continue;
    TwoSizes<Share> sizes;
    for (const DeviceShare& device_share : allocation.device_shares) {
      if (!on_same_card(device_share)) continue;
      const CardDemand* demand = pod.request->DemandOf(device_share.container, device_share.vendor);
      sizes.Add(device_share.RoleIn(pod),
                demand == nullptr ? device_share.share : demand->Billed(device_share.share));
    }
    Charge(pod, first.vendor, pod.init_finished ? sizes.steady : sizes.launch, sign);
  }
}

void QuotaUsage::CountClosedCards(const NodeInfo& info, int sign) {
  ForEachOwnerOfClosedCards(
      info, [](const Occupant& a, const Occupant& b) { return a.pod->CountsInSameQuotas(*b.pod); },
      [&](const Occupant& occupant, IsOwn is_own) {
        for (int device = 0; device < std::ssize(info.load().devices); ++device) {
          const DeviceKind& kind = *info.load().devices[device].kind;
          if (kind.plain || !IsClosedBy(info, device, is_own)) continue;
          Charge(*occupant.pod, kind.vendor, UnpaidPart(info, device, is_own), sign);
        }
      });
}

}  // namespace berth
