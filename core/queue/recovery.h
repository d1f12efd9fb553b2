#ifndef BERTH_CORE_QUEUE_RECOVERY_H_
#define BERTH_CORE_QUEUE_RECOVERY_H_

#include "absl/time/time.h"
#include "core/queue/cluster.h"

namespace berth {

// Whether nothing may start yet, as some jobs are `kExpected`. It adds those at the first call
// after a watch begins, since a watcher may come before the snapshot does.
bool RecoverPartialGangs(Cluster& cluster);

// Forgets the `kExpected` pods that will not call Wait after all. Returns whether any is left.
bool AwaitsExpectedPods(absl::Time now, Cluster& cluster);

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_RECOVERY_H_
