#ifndef BERTH_CORE_PLACEMENT_AS_PLANNED_H_
#define BERTH_CORE_PLACEMENT_AS_PLANNED_H_

#include <memory>
#include <optional>

#include "core/fit/cluster_rules.h"
#include "core/ledger/allocation.h"
#include "core/ledger/ledger.h"
#include "core/ledger/reservation.h"
#include "core/model/pod.h"
#include "core/model/settings.h"

namespace berth {

// Fits the pod on its planned node as that is now, on the planned cards if they still suit. It
// allocates nothing, and does not check the pod's queue.
std::optional<Placement> FitAsPlanned(const std::shared_ptr<const Pod>& pod,
                                      const Placement& planned, const Settings& settings,
                                      const Ledger& ledger, ClusterRules::Scope scope);

// Whether `allocation` has only the cards that were planned.
bool KeepsToPlan(const Allocation& allocation, const Allocation& planned);

}  // namespace berth

#endif  // BERTH_CORE_PLACEMENT_AS_PLANNED_H_
