#ifndef BERTH_CORE_QUEUE_SCHEDULE_H_
#define BERTH_CORE_QUEUE_SCHEDULE_H_

#include "absl/time/time.h"
#include "berth/v1/scheduler.pb.h"
#include "core/queue/cluster.h"
#include "core/queue/gang_tracker.h"

namespace berth {

// Brings the queue up to date, runs a scheduling cycle on its active jobs, and says what the caller
// is to do next.
v1::WatchResponse ScheduleQueue(absl::Time now, Cluster& cluster, GangTracker& gangs);

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_SCHEDULE_H_
