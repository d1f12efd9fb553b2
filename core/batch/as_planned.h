#ifndef BERTH_CORE_BATCH_AS_PLANNED_H_
#define BERTH_CORE_BATCH_AS_PLANNED_H_

#include <memory>
#include <optional>

#include "core/batch/job.h"
#include "core/ledger/ledger.h"
#include "core/model/settings.h"

namespace berth {

// The pod's place on the planned node as it is now, on the planned cards where they suit. It is not
// booked, and its queue is not asked.
std::optional<Placed> FitAsPlanned(const std::shared_ptr<const Pod>& pod, const Placed& planned,
                                   const Settings& settings, const Ledger& ledger);

// Whether `allocation` has only the cards that were planned.
bool KeepsToPlan(const Allocation& allocation, const Allocation& planned);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_AS_PLANNED_H_
