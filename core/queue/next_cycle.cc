#include "core/queue/next_cycle.h"

#include <algorithm>
#include <utility>

#include "core/batch/preemption_state.h"
#include "core/queue/nominations.h"
#include "core/queue/timers.h"

namespace berth {
namespace {

bool IsSwept(JobState state) { return !IsQueued(state) && state != JobState::kDone; }

}  // namespace

void NoteDeadlines(absl::Time now, Cluster& cluster) {
  SchedulingQueue& queue = cluster.queue;
  queue.changes_seen = cluster.ledger.changes();
  const auto note = [&](absl::Time time) {
    if (time >= now) queue.next_deadline = std::min(queue.next_deadline, time);
  };

  if (queue.Count(IsQueued) > 0) {
    note(cluster.pods.NextDue(now));
    if (queue.ration.from > now) note(queue.ration.from);
  }
  if (!queue.kept_places().empty()) note(now + kSweepPeriod);
  if (queue.Count(JobState::kUnresolvable) > 0) {
    // Edits since the last sweep are still unseen. After it, only their waits can lapse.
    note(queue.next_sweep == now + kSweepPeriod ? now + kWaitLifetime : queue.next_sweep);
  }
  for (const JobId id : queue.JobsIn(HasNomination)) {
    const QueuedJob& job = std::as_const(queue).job(id);
    note(job.since + TimeoutOf(job, cluster.pods));
    for (const auto& [key, queued] : job.pods) note(queued.last_wait + kWaitLifetime);
    for (const auto& awaited : job.nomination.awaited) {
      if (const CachedPod* cached = cluster.pods.Find(awaited->key))
        note(cached->pod->grace_end + kStuckAfter);
    }
  }
  for (const JobId id : queue.JobsIn(JobState::kActive)) {
    const QueuedJob& job = std::as_const(queue).job(id);
    note(now + kRescanPeriod);
    if (job.starvation != nullptr) {
      note(job.starvation->planned_at + kReplanPeriod);
      // Another job may then have a reservation too.
      note(job.starvation->since + cluster.settings().hold_room_after);
    }
    for (const auto& [key, queued] : job.pods) {
      note(queued.vetoes_lapse);
      note(queued.next_reservation_search);
      note(std::min(queued.pod->created, queued.first_wait) + cluster.settings().hold_room_after);
    }
  }
}

absl::Time NextCycleTime(const Cluster& cluster, const GangTracker& gangs) {
  const SchedulingQueue& queue = cluster.queue;
  absl::Time next = std::min(gangs.NextUpdate(), queue.next_deadline);
  if (queue.Count(IsSwept) > 0) next = std::min(next, queue.last_cycle + kSweepPeriod);
  if (queue.changes_seen != cluster.ledger.changes() && queue.Count(IsQueued) > 0)
    next = std::min(next, queue.last_cycle + kGrantDelay);
  if (const auto due = queue.lines().NextDue()) next = std::min(next, due->first);
  // Something may stay due, as while a new leader waits for its pods.
  return std::max(next, queue.last_cycle + kRescanPause);
}

}  // namespace berth
