#include "core/inspect/rehearsal.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "core/cache/pod_table.h"
#include "core/inspect/waiting_job.h"
#include "core/queue/gang_tracker.h"
#include "core/queue/queued_job.h"
#include "core/queue/queued_pods.h"
#include "core/queue/schedule.h"

namespace berth {
namespace {

void Wait(const CachedPod& cached, Cluster& copy, absl::Time now) {
  const QueuedPod* queued = copy.queue.FindQueued(cached.pod->key);
  const NodeSet except = queued != nullptr ? queued->asked_except : nullptr;
  AddWait(cached.pod, except != nullptr ? *except : NodeSet::element_type(), now, copy);
}

void Watch(Cluster& copy, absl::Time now) {
  SetWatched(true, copy);
  copy.queue.is_rehearsal = true;
  std::vector<const CachedPod*> pending(copy.pods.pending().begin(), copy.pods.pending().end());
  std::ranges::sort(pending, {}, &CachedPod::arrival);
  for (const CachedPod* cached : pending) {
    if (cached->pod->IsSchedulable()) Wait(*cached, copy, now);
  }
}

void Schedule(Cluster& copy, absl::Time now) {
  GangTracker gangs;
  ScheduleQueue(now, copy, gangs);
}

}  // namespace

void RehearseCycle(Cluster& copy, absl::Time now) {
  if (copy.queue.is_watched || copy.pods.pending().empty()) return;
  Watch(copy, now);
  Schedule(copy, now);
}

void RunTurnOf(const Pod& pod, Cluster& copy, absl::Time now) {
  if (copy.queue.is_watched) {
    for (const CachedPod* member : PendingMembers(pod, copy.pods)) Wait(*member, copy, now);
  } else {
    Watch(copy, now);
  }
  copy.queue.next_move_search = absl::InfiniteFuture();
  Schedule(copy, now);
}

}  // namespace berth
