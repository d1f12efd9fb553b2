#include "core/kube/denial.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/fit/quota_rules.h"

namespace berth {
namespace {

// Whether the node's cards need an allocation record. A pod that runs there without one could be on
// any of them.
bool NeedsGrant(const Node& node, const CardDemand& demand) {
  if (demand.resource.get() != nullptr) return false;
  return absl::c_linear_search(node.unregistered_vendors, demand.vendor) ||
         std::ranges::any_of(node.vendor_faults,
                             [&](const auto& fault) { return fault.first == demand.vendor; }) ||
         std::ranges::any_of(node.devices, [&](const Device& device) {
           return device.kind->hardware == demand.hardware && !device.kind->plain;
         });
}

}  // namespace

bool MayRunOnPlainCards(const Request& request, const Settings& settings) {
  return std::ranges::all_of(request.limits(), [&](const CardDemand& demand) {
    return demand.undivided && settings.vendors[demand.vendor].plain_cards();
  });
}

std::string DenyNodeName(const v1::PodSpec& spec, const Pod& pod, const Ledger& ledger) {
  if (spec.node_name().empty()) return "";
  const std::optional<NodeId> node = ledger.FindPresent(spec.node_name());
  const bool needs_grant =
      std::ranges::any_of(pod.request->limits(), [&](const CardDemand& demand) {
        return !demand.TakesWholeCards() || (node && NeedsGrant(ledger.info(*node).node(), demand));
      });
  if (!needs_grant) return "";
  return "pod has node assigned, so no card would be chosen for it; replace spec.nodeName with a "
         "nodeSelector";
}

std::string DenyOverQuota(const Pod& pod, const Ledger& ledger, const Settings& settings) {
  const Request& request = *pod.request;
  // It may join a card that the quota pays for already.
  if (request.HasSharingSelector()) return "";
  const Quota left = ledger.quotas().Left(pod);
  for (size_t vendor = 0; vendor < left.size(); ++vendor) {
    const CardTotal least = LeastTotal(request.limits(), vendor);
    if (least.FitsIn(left[vendor])) continue;
    // Plain cards count in no quota.
    const bool has_plain_cards = std::ranges::any_of(
        ledger.kinds(), [&](const auto& kind) { return kind->plain && kind->vendor == vendor; });
    if (has_plain_cards && MayRunOnPlainCards(request, settings)) continue;
    Obstacles obstacles;
    obstacles.Add(DescribeQuotaFailure(least, left[vendor], settings.vendors[vendor], ""));
    return absl::StrCat("exceeding resource quota: ", std::move(obstacles).ToRefusal().reason());
  }
  return "";
}

}  // namespace berth
