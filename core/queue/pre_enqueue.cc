#include "core/queue/pre_enqueue.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/batch/queue_rules.h"
#include "core/cache/pod_table.h"
#include "core/fit/cluster_rules.h"
#include "core/ledger/ledger.h"
#include "core/model/obstacles.h"
#include "core/queue/diagnosis.h"
#include "core/queue/job_state.h"
#include "core/queue/kept_places.h"
#include "core/queue/queued_job.h"
#include "core/queue/queued_pods.h"
#include "core/queue/recovery.h"
#include "core/queue/scheduling_queue.h"

namespace berth {
namespace {

using v1::Obstacle;

// Only cycles time these jobs out, and none runs while the watcher does not read.
constexpr size_t kMaxRefused = 100'000;

// Room that has just appeared is first for the pods that waited.
bool IsContended(const Cluster& cluster) {
  const SchedulingQueue::Contention& seen = cluster.queue.contention;
  return seen.has_resolvable && (seen.limits_changed || seen.departures != cluster.departures ||
                                 seen.node_revision != cluster.ledger.node_revision());
}

v1::Refusal Record(const std::shared_ptr<const Pod>& pod,
                   std::shared_ptr<const v1::Refusal> refusal, Cluster& cluster) {
  SchedulingQueue& queue = cluster.queue;
  if (!queue.is_watched) return *refusal;
  if (!queue.JobIdOf(pod->key)) {
    if (queue.Count(JobState::kRefused) >= kMaxRefused) return *refusal;
    queue.Add({pod}, JobState::kRefused, cluster.ledger);
  }
  return *(queue.pod(pod->key).last_status = std::move(refusal));
}

v1::Refusal NotItsTurn(const std::shared_ptr<const Pod>& pod, Cluster& cluster) {
  if (cluster.queue.is_watched) return Record(pod, WaitsForItsTurn(), cluster);
  return HeldRefusal(Obstacle::CODE_NOT_ITS_TURN,
                     absl::StrCat("starts only with gang ", pod->batch.gang,
                                  "; allocate the whole gang, or use Watch and Wait"));
}

}  // namespace

const std::shared_ptr<const v1::Refusal>& WaitsForItsTurn() {
  static const auto& refusal =
      *new std::shared_ptr<const v1::Refusal>(std::make_shared<v1::Refusal>(
          HeldRefusal(Obstacle::CODE_NOT_ITS_TURN, "waits for its turn")));
  return refusal;
}

std::shared_ptr<const v1::Refusal> RefusalOfQueue(const Pod& pod, const Cluster& cluster) {
  const std::optional<v1::Refusal> refusal =
      CheckQueue(pod, nullptr, cluster.queues(), cluster.ledger);
  if (!refusal) return nullptr;
  return std::make_shared<v1::Refusal>(CheckClaims(pod, cluster.ledger).value_or(*refusal));
}

std::optional<v1::Refusal> PreEnqueue(const std::shared_ptr<const Pod>& pod, Cluster& cluster) {
  SchedulingQueue& queue = cluster.queue;
  if (!pod->gated_because.empty()) return RefusalOfHeldPod(pod->gated_because);
  if (const QueuedJob* job = queue.FindJobOf(pod->key);
      job != nullptr && HasNomination(job->state)) {
    if (MayStart(job->state)) return std::nullopt;
    return job->nomination.awaited.empty() ? NotItsTurn(pod, cluster)
                                           : DescribeNomination(*job, *pod, cluster);
  }
  const QueuedPod* queued = queue.FindQueued(pod->key);
  if (cluster.NeedsCycle(*pod))
    return queued != nullptr && queued->last_status ? *queued->last_status
                                                    : NotItsTurn(pod, cluster);
  // Its place counts against its queue until a cycle hands it over.
  if (queued == nullptr && HasKeptPlace(*pod, cluster)) return NotItsTurn(pod, cluster);
  if (auto refusal = RefusalOfQueue(*pod, cluster)) return Record(pod, std::move(refusal), cluster);
  // A pod that no departure can help takes nobody's turn, and keeps its own reason.
  const bool competes = queued == nullptr || !IsUnresolvable(*queued, cluster);
  if ((competes && IsContended(cluster)) || RecoverPartialGangs(cluster))
    return NotItsTurn(pod, cluster);
  return std::nullopt;
}

v1::Refusal RefuseForRoom(const std::shared_ptr<const Pod>& pod, Cluster& cluster) {
  if (std::optional<v1::Refusal> refusal = CheckClaims(*pod, cluster.ledger))
    return Record(pod, std::make_shared<v1::Refusal>(*std::move(refusal)), cluster);
  const QueuedPod* queued = cluster.queue.FindQueued(pod->key);
  if (cluster.queue.is_watched && cluster.queues().IsLimited(*pod, cluster.ledger.queues())) {
    // Whether its queue would let it in depends on the pods ahead of it, which only a cycle knows.
    if (queued == nullptr) return NotItsTurn(pod, cluster);
    if (queued->last_status && queued->last_status->held()) return *queued->last_status;
  }
  return Diagnoser(cluster).Diagnose(*pod, cluster.placer.Explain(*pod, {}));
}

}  // namespace berth
