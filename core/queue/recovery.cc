#include "core/queue/recovery.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/cache/pod_table.h"
#include "core/queue/job_state.h"
#include "core/queue/queued_pods.h"
#include "core/queue/scheduling_queue.h"

namespace berth {

using Recovery = SchedulingQueue::Contention::Recovery;

bool RecoverPartialGangs(Cluster& cluster) {
  SchedulingQueue& queue = cluster.queue;
  Recovery& recovery = queue.contention.recovery;
  if (recovery != Recovery::kNotListed) return recovery == Recovery::kWaiting;

  absl::flat_hash_map<std::string_view, bool> has_begun;
  const auto counts = [&](const CachedPod* member) {
    return member->assigned && cluster.NeedsCycle(*member->pod);
  };
  for (const CachedPod* cached : cluster.pods.pending()) {
    const Pod& pod = *cached->pod;
    if (pod.batch.gang.empty() || !pod.IsSchedulable() || queue.FindQueued(pod.key) != nullptr)
      continue;
    const auto [begun, is_new] = has_begun.try_emplace(pod.batch.gang);
    if (is_new)
      begun->second =
          std::ranges::any_of(cluster.pods.MembersOf(pod.batch.gang).unfinished, counts);
    if (!begun->second) continue;
    QueuedPod expected = queue.JobIdOf(pod.key) ? queue.pod(pod.key) : QueuedPod{cached->pod};
    queue.Remove(pod.key, cluster.ledger);
    queue.Add(std::move(expected), JobState::kExpected, cluster.ledger);
  }
  recovery = queue.Count(JobState::kExpected) > 0 ? Recovery::kWaiting : Recovery::kOver;
  return recovery == Recovery::kWaiting;
}

bool AwaitsExpectedPods(absl::Time now, Cluster& cluster) {
  if (!RecoverPartialGangs(cluster)) return false;
  SchedulingQueue& queue = cluster.queue;
  TimeOutJobs(now, cluster);
  for (const JobId id : queue.JobsIn(JobState::kExpected)) {
    const CachedPod* cached = cluster.pods.Find(queue.job(id).pods.begin()->first);
    if (cached == nullptr || cached->assigned || !cached->pod->IsSchedulable()) {
      queue.Step(id, JobEvent::kTimedOut, now, cluster.ledger);
    }
  }
  if (queue.Count(JobState::kExpected) > 0) return true;
  queue.contention.recovery = Recovery::kOver;
  return false;
}

}  // namespace berth
