#ifndef BERTH_CORE_FIT_DEVICE_MATCH_H_
#define BERTH_CORE_FIT_DEVICE_MATCH_H_

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/ledger/ledger.h"
#include "core/model/claim.h"
#include "core/model/pool.h"
#include "core/model/request.h"
#include "core/model/verdicts.h"

namespace berth {

// Which DRA devices the selectors of a pod's requests do not rule out, whoever has them.
class DeviceMatch {
 public:
  DeviceMatch(const Request& request, const Ledger& ledger) {
    ForEachRequest(request, [&](const DeviceRequest& each) {
      selections_.push_back(ledger.SelectionOf(each.selectors));
    });
  }

  DeviceMatch(const DeviceRequest& request, const Ledger& ledger)
      : selections_{ledger.SelectionOf(request.selectors)} {}

  bool Matches(const PoolDevice& device) const {
    return std::ranges::any_of(selections_, [&](const Selection& selection) {
      return Select(selection, device).first != Match::kFalse;
    });
  }

  bool MatchesAny(const PoolView& view) const {
    return std::ranges::any_of(view.devices,
                               [&](int32_t i) { return Matches(view.pool->devices[i]); });
  }

  // Of the devices that the claim has, and that the node reaches.
  bool MatchesAny(const ClaimAllocation& claim, const Node& node) const {
    return std::ranges::any_of(claim.results, [&](const DeviceResult& result) {
      return std::ranges::any_of(node.pools, [&](const PoolView& view) {
        const PoolDevice* device =
            view.pool->key == result.pool ? view.pool->Find(result.device) : nullptr;
        // Another partition may be in the way of one that matches.
        return device != nullptr &&
               (device->counters.empty() ? Matches(*device) : MatchesAny(view));
      });
    });
  }

 private:
  std::vector<Selection> selections_;
};

}  // namespace berth

#endif  // BERTH_CORE_FIT_DEVICE_MATCH_H_
