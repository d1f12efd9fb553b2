#ifndef BERTH_CORE_QUEUE_NEXT_CYCLE_H_
#define BERTH_CORE_QUEUE_NEXT_CYCLE_H_

#include "absl/time/time.h"
#include "core/queue/cluster.h"
#include "core/queue/gang_tracker.h"

namespace berth {

// A cycle runs when something changes, or when a job's timer is up. These work out the latter.

// Call at the end of each cycle.
void NoteDeadlines(absl::Time now, Cluster& cluster);

// When the next cycle is due if no object changes. It takes constant time.
absl::Time NextCycleTime(const Cluster& cluster, const GangTracker& gangs);

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_NEXT_CYCLE_H_
