#ifndef BERTH_CORE_INSPECT_REHEARSAL_H_
#define BERTH_CORE_INSPECT_REHEARSAL_H_

#include "absl/time/time.h"
#include "core/model/pod.h"
#include "core/queue/cluster.h"

namespace berth {

// Does to a copy that nobody watches what a scheduler would: every pending pod waits, and one cycle
// runs. The copy can then be asked all that a live engine can. A watched one stays as it is.
void RehearseCycle(Cluster& copy, absl::Time now);

// Runs the next cycle of any copy, in which the pod's job takes a turn and no pod is moved.
void RunTurnOf(const Pod& pod, Cluster& copy, absl::Time now);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_REHEARSAL_H_
