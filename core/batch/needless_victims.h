#ifndef BERTH_CORE_BATCH_NEEDLESS_VICTIMS_H_
#define BERTH_CORE_BATCH_NEEDLESS_VICTIMS_H_

#include <vector>

#include "core/batch/cycle.h"
#include "core/batch/cycle_context.h"
#include "core/ledger/transaction.h"

namespace berth {

// Spares each victim whose room a later job's victims have freed anyway. Its preemptor then awaits
// those. All the results must be in the ledger, and each victim that is spared is put back.
void SpareNeedlessVictims(const CycleContext& context, PreemptionState& preemption,
                          Transaction& transaction, std::vector<ScheduleResult>& results);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_NEEDLESS_VICTIMS_H_
