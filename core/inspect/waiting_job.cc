#include "core/inspect/waiting_job.h"

#include <algorithm>
#include <utility>

#include "core/batch/job_order.h"
#include "core/batch/progress.h"
#include "core/queue/job_state.h"
#include "core/queue/queued_job.h"
#include "core/queue/queued_pods.h"

namespace berth {
namespace {

bool IsNominated(const Pod& pod, const SchedulingQueue& queue) {
  const QueuedJob* job = queue.FindJobOf(pod.key);
  return job != nullptr && HasNomination(job->state);
}

}  // namespace

std::vector<const CachedPod*> PendingMembers(const Pod& pod, const PodTable& pods) {
  if (pod.batch.gang.empty()) return {pods.Find(pod.key)};
  std::vector<const CachedPod*> members;
  for (const CachedPod* member : pods.MembersOf(pod.batch.gang).unfinished) {
    if (!member->assigned && member->pod->IsSchedulable()) members.push_back(member);
  }
  std::ranges::sort(members, {}, &CachedPod::arrival);
  return members;
}

WaitingJob::WaitingJob(const Pod& asked, Cluster& cluster, absl::Time now)
    : pod(asked),
      lister(cluster, cluster.queue.victims()),
      context(cluster.ContextFor(lister, now)) {
  FindMembers(cluster);
  FindLine(cluster);
}

void WaitingJob::FindMembers(const Cluster& cluster) {
  members = {{cluster.pods.Find(pod.key)->pod}};
  if (pod.batch.gang.empty()) return;
  gang = &lister.GangOf(pod);
  MissingMembers missing = lister.MissingFrom(*gang);
  std::vector<Member> pending;
  for (const CachedPod* member : PendingMembers(pod, cluster.pods)) {
    if (IsNominated(*member->pod, cluster.queue)) return;
    pending.push_back({member->pod});
  }
  needs_minimum = missing.count() > 0;
  std::ranges::stable_sort(pending, StartsBefore,
                           [](const Member& member) -> const Pod& { return *member.pod; });
  std::vector<const Member*> candidates;
  candidates.reserve(pending.size());
  for (const Member& member : pending) candidates.push_back(&member);
  std::vector<const Member*> needed = missing.TakeFrom(candidates);
  if (!needs_minimum || missing.count() > 0) return;
  SortHardestFirst(needed, cluster.ledger.volumes());
  members.clear();
  for (const Member* member : needed) members.push_back(*member);
}

void WaitingJob::FindLine(const Cluster& cluster) {
  std::vector<const QueuedPod*> waiting;
  for (const CachedPod* cached : cluster.pods.pending()) {
    const Pod& other = *cached->pod;
    if (context.queues.in_use() && other.batch.queue != pod.batch.queue) continue;
    const QueuedPod* queued = cluster.queue.FindQueued(other.key);
    if (queued != nullptr && other.IsSchedulable() && !IsNominated(other, cluster.queue) &&
        !IsUnresolvable(*queued, cluster))
      waiting.push_back(queued);
  }
  std::ranges::sort(waiting, {}, &QueuedPod::sequence);
  std::vector<Job> jobs;
  for (const QueuedPod* queued : waiting) lister.AddToJobs(queued->AsMember(), jobs);
  std::vector<OrderKey> order;
  for (size_t i = 0; i < jobs.size(); ++i) {
    Progress progress = ProgressOf(jobs[i], context);
    progress.index = i;
    if (!CheckAdmissible(progress, context.queues)) order.push_back(OrderKeyOf(progress, context));
  }
  std::ranges::sort(order);
  for (const OrderKey& key : order) {
    Job& job = jobs[key.job];
    if (gang != nullptr ? job.gang == gang : job.first().key == pod.key) position = line.size();
    line.push_back(std::move(job));
  }
}

}  // namespace berth
