#include "core/inspect/what_if.h"

#include <memory>
#include <utility>

#include "core/cache/objects.h"
#include "core/cache/pod_table.h"
#include "core/inspect/waiting_job.h"
#include "core/queue/queued_pods.h"

namespace berth {

void SendChanges(const v1::Changes& changes, Cluster& copy, absl::Time now) {
  WakeJobsOf(changes, copy);
  ApplyChanges(changes, now, copy);
  WakeRereadPods(copy);
}

void EditMembers(const Pod& pod, Cluster& copy, absl::FunctionRef<void(Pod&)> edit) {
  for (const CachedPod* member : PendingMembers(pod, copy.pods)) {
    CachedPod cached = *member;
    Pod edited = *cached.pod;
    edit(edited);
    cached.pod = std::make_shared<const Pod>(std::move(edited));
    copy.pods.Put(std::move(cached));
  }
}

}  // namespace berth
