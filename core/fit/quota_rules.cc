#include "core/fit/quota_rules.h"

#include <algorithm>

#include "core/ledger/closed_cards.h"

namespace berth {
namespace {

Share MostOnAnyCard(const CardDemand& demand, bool closes_cards, const Ledger& ledger) {
  Share most;
  for (const Interned<DeviceKind>& kind : ledger.kinds()) {
    if (kind->vendor != demand.vendor || kind->plain || kind->is_dra()) continue;
    // The container may get a larger profile than the smallest that serves it.
    most.RaiseTo(demand.Billed(kind->profiles.empty() ? demand.ShareOf(*kind) : kind->capacity));
    if (closes_cards) most.RaiseTo(BilledCapacity(*kind));
  }
  return most;
}

}  // namespace

Quota LimitingQuota(const Pod& pod, const Ledger& ledger) {
  if (pod.request->limits().empty()) return {};
  Quota left = ledger.quotas().Left(pod);
  if (left.empty()) return left;
  for (const CardDemand& first : pod.request->limits()) {
    CardTotal most;
    for (const CardDemand& demand : pod.request->limits()) {
      if (demand.vendor != first.vendor) continue;
      most.Add(MostOnAnyCard(demand, pod.request->ClosesCards(), ledger), demand.count);
    }
    if (!most.FitsIn(left[first.vendor])) return left;
  }
  return {};
}

QuotaView::QuotaView(const Pod& pod, const Quota& quota_left) {
  if (quota_left.empty()) return;
  left = quota_left;
  namespace_name = pod.namespace_name();
  scopes = pod.scopes;
}

Share CostToQuota(const Pod& pod, const NodeInfo& info, int device, const Share& billed) {
  const auto is_own = [&](const Occupant& other) { return pod.CountsInSameQuotas(*other.pod); };
  const Share unpaid = UnpaidPart(info, device, is_own);
  Share cost = billed;
  cost.RaiseTo(unpaid);
  if (IsClosedBy(info, device, is_own)) return cost - unpaid;
  return pod.request->ClosesCards() ? cost : billed;
}

CardTotal LeastTotal(absl::Span<const CardDemand> cards, VendorId vendor) {
  TwoSizes<Share> sizes;
  for (const CardDemand& demand : cards) {
    if (demand.vendor != vendor) continue;
    sizes.Add(demand.role, {int64_t{demand.count} * demand.memory_mib,
                            demand.count * demand.Billed({.cores = demand.cores}).cores});
  }
  return {sizes.launch.memory_mib, sizes.launch.cores};
}

bool MayFitQuota(absl::Span<const CardDemand> cards, const NodeInfo& info, const Quota& left) {
  const auto charges_as_asked = [](const DeviceLoad& d) { return d.kind->ChargesAsAsked(); };
  return !std::ranges::all_of(info.load().devices, charges_as_asked) ||
         std::ranges::all_of(cards, [&](const CardDemand& demand) {
           return LeastTotal(cards, demand.vendor).FitsIn(left[demand.vendor]);
         });
}

CardTotal LeastTotalWith(const DeviceKind& kind, const CardDemand& demand) {
  CardTotal total{.memory_mib = int64_t{demand.count - 1} * demand.memory_mib};
  total.Add(demand.Billed(demand.ShareOf(kind)));
  return total;
}

FitFailure DescribeQuotaFailure(const CardTotal& wanted, const CardTotal& left,
                                const v1::Vendor& vendor, std::string_view node) {
  FitFailure failure{v1::Obstacle::CODE_QUOTA_SHORT,
                     node,
                     "",
                     vendor.cores_resource(),
                     wanted.cores,
                     left.cores,
                     true};
  if (!CardTotal{.memory_mib = wanted.memory_mib}.FitsIn(left)) {
    // In the units in which the quota is written.
    failure.subject = vendor.memory_resource();
    failure.wanted = (wanted.memory_mib + vendor.memory_factor() - 1) / vendor.memory_factor();
    failure.free = left.memory_mib / vendor.memory_factor();
  }
  return failure;
}

}  // namespace berth
