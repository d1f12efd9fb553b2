#include "core/queue/queued_pods.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "berth/v1/state.pb.h"
#include "core/kube/pod_reader.h"
#include "core/queue/job_state.h"
#include "core/queue/scheduling_queue.h"
#include "core/queue/timers.h"

namespace berth {
namespace {

NodeSet Union(const NodeSet& a, const NodeSet& b) {
  if (a == nullptr || b == nullptr) return a != nullptr ? a : b;
  auto both = std::make_shared<absl::flat_hash_set<std::string>>(*a);
  both->insert(b->begin(), b->end());
  return both;
}

void SetVersion(QueuedPod& queued, std::shared_ptr<const Pod> pod) {
  if (queued.pod->request != pod->request) queued.classified_at.reset();
  queued.pod = std::move(pod);
}

// Puts a waiting pod whose gang has changed in its new gang's job.
void Regroup(const std::string& key, Cluster& cluster) {
  const QueuedJob* job = cluster.queue.FindJobOf(key);
  if (job == nullptr || HasNomination(job->state) || job->pods.at(key).pod->batch.gang == job->gang)
    return;
  QueuedPod queued = job->pods.at(key);
  cluster.queue.Remove(key, cluster.ledger);
  cluster.queue.Add(std::move(queued), JobState::kActive, cluster.ledger);
}

// Adds the keys of the pods that wait no longer to `gone`, and of those in another gang to `moved`.
void RefreshJob(JobId id, absl::Time now, Cluster& cluster, std::vector<std::string>& gone,
                std::vector<std::string>& moved) {
  QueuedJob& job = cluster.queue.job(id);
  bool all_are_unresolvable = true;
  for (auto& [key, queued] : job.pods) {
    if (!Refresh(queued, now, cluster.pods)) gone.push_back(key);
    if (queued.pod->batch.gang != job.gang) moved.push_back(key);
    all_are_unresolvable &= IsUnresolvable(queued, cluster);
  }
  cluster.queue.Step(id, all_are_unresolvable ? JobEvent::kFoundUnresolvable : JobEvent::kRequeue,
                     now, cluster.ledger);
}

// Null for a pod that is not in the job.
QueuedPod* Find(const v1::PodRef& ref, QueuedJob& job) {
  const auto found = job.pods.find(PodKey(ref.namespace_(), ref.name()));
  return found == job.pods.end() ? nullptr : &found->second;
}

}  // namespace

void SetWatched(bool watched, Cluster& cluster) {
  SchedulingQueue& queue = cluster.queue;
  if (std::exchange(queue.is_watched, watched) == watched) return;
  queue.Clear(cluster.ledger);
  queue.contention = {};
  cluster.pods.TrackGangs(watched);
  if (watched) queue.contention.recovery = SchedulingQueue::Contention::Recovery::kNotListed;
}

void WakeJobsOf(const v1::Changes& changes, Cluster& cluster) {
  SchedulingQueue& queue = cluster.queue;
  if (queue.lines().size() == 0) return;
  for (const v1::Pod& pod : changes.pods())
    queue.WakePod(PodKey(pod.metadata().namespace_(), pod.metadata().name()), cluster.ledger);
  for (const v1::PodRef& ref : changes.deleted_pods())
    queue.WakePod(PodKey(ref.namespace_(), ref.name()), cluster.ledger);
}

void WakeAll(Cluster& cluster) {
  for (const JobId id : cluster.queue.JobsIn(JobState::kInLine))
    cluster.queue.Step(id, JobEvent::kRequeue, cluster.queue.last_cycle, cluster.ledger);
}

void WakeRereadPods(Cluster& cluster) {
  if (cluster.reread_pods->empty()) return;
  SchedulingQueue& queue = cluster.queue;
  for (const std::string& key : std::exchange(cluster.reread_pods.Edit(), {})) {
    const QueuedJob* job = queue.FindJobOf(key);
    if (job == nullptr ||
        (job->state != JobState::kInLine && job->state != JobState::kUnresolvable))
      continue;
    queue.pod(key).classified_at.reset();
    queue.Step(*queue.JobIdOf(key), JobEvent::kRequeue, queue.last_cycle, cluster.ledger);
  }
}

void AddWait(std::shared_ptr<const Pod> pod, absl::flat_hash_set<std::string> except_nodes,
             absl::Time now, Cluster& cluster) {
  SchedulingQueue& queue = cluster.queue;
  if (!queue.is_watched) return;
  const std::string key = pod->key;
  const QueuedJob* earlier = queue.FindJobOf(key);
  const bool was_queued = earlier != nullptr && IsQueued(earlier->state);
  const bool is_new = !was_queued || !SameUid(earlier->pods.at(key).pod->uid, pod->uid);
  if (was_queued && is_new) queue.Remove(key, cluster.ledger);
  if (!queue.JobIdOf(key)) queue.Add({pod}, JobState::kActive, cluster.ledger);

  QueuedPod& queued = queue.pod(key);
  SetVersion(queued, std::move(pod));
  if (queued.is_unresolvable) queued.classified_at.reset();
  if (is_new) queued.first_wait = now;
  queued.last_wait = queue.waits_lapse ? now : absl::InfiniteFuture();
  queued.asked_except = except_nodes.empty()
                            ? nullptr
                            : std::make_shared<NodeSet::element_type>(std::move(except_nodes));
  const bool has_vetoes = queued.vetoes_lapse != absl::InfiniteFuture();
  queued.except_nodes = Union(has_vetoes ? queued.except_nodes : nullptr, queued.asked_except);
  if (!Refresh(queued, now, cluster.pods)) {
    queue.Remove(key, cluster.ledger);
    return;
  }
  // A gang member has not been refused any room, so what is free may be its gang's.
  if (is_new && cluster.NeedsCycle(*queued.pod)) queue.contention.AwaitCycle();
  queue.Step(*queue.JobIdOf(key), JobEvent::kRequeue, now, cluster.ledger);
}

bool Refresh(QueuedPod& queued, absl::Time now, const PodTable& pods) {
  if (now > queued.vetoes_lapse) {
    queued.except_nodes = queued.asked_except;
    queued.vetoes_lapse = absl::InfiniteFuture();
    queued.veto_reason.clear();
  }
  if (now > queued.last_wait + kWaitLifetime) return false;
  const CachedPod* cached = pods.Find(queued.pod->key);
  if (cached == nullptr || !SameUid(cached->pod->uid, queued.pod->uid)) {
    return !queued.was_sent && !pods.HasTombstone(queued.pod->uid);
  }
  queued.was_sent = true;
  if (queued.pod != cached->pod) SetVersion(queued, cached->pod);
  return !cached->assigned;
}

void TimeOutJobs(absl::Time now, Cluster& cluster) {
  const auto is_timed = [](JobState state) {
    return !HasNomination(state) && TraitsOf(state).timeout != absl::InfiniteDuration();
  };
  for (const JobId id : cluster.queue.JobsIn(is_timed)) {
    QueuedJob& job = cluster.queue.job(id);
    job.since = std::min(job.since, now);
    if (now >= job.since + TraitsOf(job.state).timeout)
      cluster.queue.Step(id, JobEvent::kTimedOut, now, cluster.ledger);
  }
}

void RefreshQueue(absl::Time now, Cluster& cluster) {
  SchedulingQueue& queue = cluster.queue;
  const Revision nodes = cluster.ledger.node_revision();
  const bool sweeps = std::exchange(queue.swept_at, nodes) != nodes || now >= queue.next_sweep;
  if (sweeps) {
    queue.next_sweep = now + kSweepPeriod;
    TimeOutJobs(now, cluster);
  }

  std::vector<std::string> gone;
  std::vector<std::string> moved;
  const auto is_due = [&](JobState state) {
    return IsQueued(state) && state != JobState::kInLine &&
           (sweeps || state != JobState::kUnresolvable);
  };
  for (const JobId id : queue.JobsIn(is_due)) RefreshJob(id, now, cluster, gone, moved);
  for (const std::string& key : gone) queue.Remove(key, cluster.ledger);
  for (const std::string& key : moved) Regroup(key, cluster);
}

bool IsUnresolvable(const QueuedPod& queued, const ClusterState& state) {
  if (!queued.is_unresolvable || queued.classified_at != state.ledger.node_revision()) return false;
  // A new node may be on its way for the pod, so it must go on counting against its queue's limit.
  return !state.queues().IsLimited(*queued.pod, state.ledger.queues());
}

void ApplyVetoes(const v1::ReviewRequest& request, QueuedJob& job, const Ledger& ledger,
                 absl::Time now) {
  for (const v1::Veto& veto : request.vetoes()) {
    QueuedPod* vetoed = Find(veto.pod(), job);
    if (vetoed == nullptr) continue;
    auto nodes = std::make_shared<absl::flat_hash_set<std::string>>(veto.nodes().begin(),
                                                                    veto.nodes().end());
    nodes->insert(ledger.info(job.nomination.reservation.Find(vetoed->pod->key)->node).name());

    vetoed->except_nodes = Union(vetoed->except_nodes, nodes);
    vetoed->veto_reason = veto.reason();
    vetoed->vetoes_lapse = now + kVetoLifetime;
  }
}

}  // namespace berth
