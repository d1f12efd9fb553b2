#ifndef BERTH_CORE_FIT_QUOTA_RULES_H_
#define BERTH_CORE_FIT_QUOTA_RULES_H_

#include <string>
#include <string_view>
#include <utility>

#include "absl/types/span.h"
#include "berth/v1/config.pb.h"
#include "core/ledger/ledger.h"
#include "core/model/obstacles.h"
#include "core/model/pod.h"
#include "core/model/quota.h"

namespace berth {

// What the pod's namespace may still take. Empty if the quota could not refuse the pod on any node,
// so that pods far from their quotas share cached results with all others.
Quota LimitingQuota(const Pod& pod, const Ledger& ledger);

// All that a quota's effect on a pod depends on. Pods with the same shape and the same view are
// treated alike on every node.
struct QuotaView {
  QuotaView(const Pod& pod, const Quota& quota_left);

  Quota left;
  // These decide which closed cards the quota already pays for. Unset if no quota limits the pod.
  std::string namespace_name;
  QuotaScopes scopes;

  bool operator==(const QuotaView&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const QuotaView& view) {
    return H::combine(std::move(state), view.left, view.namespace_name, view.scopes);
  }
};

// What the pod adds to its quotas by taking `billed` of a card that is closed, or that it would
// close. A card is closed if a resident keeps other pods off it, and is then charged in full.
Share CostToQuota(const Pod& pod, const NodeInfo& info, int device, const Share& billed);

// The least that `cards` take of one vendor on any node, counting a percentage of memory as none.
CardTotal LeastTotal(absl::Span<const CardDemand> cards, VendorId vendor);

// Whether `cards` could stay within `left` on this node. It is cheaper than trying.
bool MayFitQuota(absl::Span<const CardDemand> cards, const NodeInfo& info, const Quota& left);

// The least that `demand` takes if one of its cards is of this kind.
CardTotal LeastTotalWith(const DeviceKind& kind, const CardDemand& demand);

// The facts behind a refusal of `wanted`, which does not fit in `left`.
FitFailure DescribeQuotaFailure(const CardTotal& wanted, const CardTotal& left,
                                const v1::Vendor& vendor, std::string_view node);

}  // namespace berth

#endif  // BERTH_CORE_FIT_QUOTA_RULES_H_
