#ifndef BERTH_CORE_BATCH_RESIZES_H_
#define BERTH_CORE_BATCH_RESIZES_H_

#include <vector>

#include "core/batch/cycle_context.h"
#include "core/batch/preemption_state.h"
#include "core/ledger/transaction.h"

namespace berth {

// Preempts for the running pods whose kubelet has deferred a resize, each on its own node. Returns
// the victims of each that needs any. It must come last in a cycle, as it takes the leaving pods
// and the starving jobs' reservations off those nodes.
std::vector<std::vector<Victim>> PreemptForResizes(const CycleContext& context,
                                                   PreemptionState& preemption,
                                                   Transaction& transaction);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_RESIZES_H_
