#ifndef BERTH_CORE_INSPECT_SUITABILITY_H_
#define BERTH_CORE_INSPECT_SUITABILITY_H_

#include "core/fit/card_rules.h"
#include "core/fit/sizing.h"
#include "core/model/device.h"
#include "core/model/request.h"
#include "core/model/settings.h"

namespace berth {

// Whether an idle card of this kind would do for one of the request's demands.
inline bool WouldSuit(const DeviceKind& kind, const CardDemand& demand, const Request& request,
                      const Settings& settings) {
  if (demand.vendor != kind.vendor) return false;
  const Sizing sizing = Sizing::Of(demand, request.FilterFor(kind.vendor), kind,
                                   settings.vendors[kind.vendor].name());
  return sizing.code == kPasses && sizing.share.memory_mib <= kind.capacity.memory_mib;
}

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_SUITABILITY_H_
