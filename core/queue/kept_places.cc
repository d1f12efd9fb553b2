#include "core/queue/kept_places.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <string>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/batch/preemption_state.h"
#include "core/batch/queue_rules.h"
#include "core/cache/cache_lister.h"
#include "core/kube/pod_reader.h"
#include "core/ledger/transaction.h"
#include "core/model/node_rules.h"
#include "core/placement/as_planned.h"
#include "core/queue/job_state.h"
#include "core/queue/queued_job.h"
#include "core/queue/timers.h"

namespace berth {
namespace {

// A StatefulSet keeps a pod's name and a ReplicaSet its owner. Some operators keep only its gang,
// whose members are then told apart by their shapes.
bool MayReplace(const Pod& pod, const KeptPlace& kept) {
  const Pod& predicted = *kept.place.allocation.pod;
  const BatchSpec& before = predicted.batch;
  if (!kept.taker.empty() || pod.namespace_name() != predicted.namespace_name() ||
      pod.batch.queue != before.queue)
    return false;
  if (pod.key == predicted.key) return true;
  if (!before.gang.empty())
    return pod.batch.gang == before.gang && pod.request == predicted.request;
  return !before.disruption.controller_uid.empty() &&
         pod.batch.disruption.controller_uid == before.disruption.controller_uid;
}

// Null once it has gone.
const Pod* FindMoved(const KeptPlace& kept, const PodTable& pods) {
  const CachedPod* cached = pods.Find(kept.place.allocation.pod->key);
  return cached != nullptr && cached->bound() && SameUid(cached->pod->uid, kept.moved_uid)
             ? cached->pod.get()
             : nullptr;
}

bool IsStillWanted(const KeptPlace& kept, absl::Time now, const Cluster& cluster) {
  if (now > kept.until || !cluster.ledger.info(kept.place.node).present()) return false;
  const Pod* moved = FindMoved(kept, cluster.pods);
  // Its eviction was vetoed, or has failed.
  if (moved != nullptr && !moved->terminating && !cluster.queue.victims()->contains(moved->key))
    return false;
  if (kept.taker.empty()) return true;
  const QueuedJob* job = cluster.queue.FindJobOf(kept.taker);
  return job != nullptr && !HasNomination(job->state);
}

void MatchTakers(Cluster& cluster) {
  SchedulingQueue& queue = cluster.queue;
  for (const JobId id : queue.JobsIn(JobState::kActive)) {
    for (const QueuedPod& queued : std::views::values(std::as_const(queue).job(id).pods)) {
      const std::string& key = queued.pod->key;
      const std::vector<KeptPlace>& all = queue.kept_places();
      // A sibling that was pending before the move replaces nobody.
      const auto suits = [&](const KeptPlace& kept) {
        return queued.first_wait >= kept.since && MayReplace(*queued.pod, kept);
      };
      auto own = std::ranges::find_if(all, [&](const KeptPlace& kept) {
        return suits(kept) && kept.place.allocation.pod->request == queued.pod->request;
      });
      if (own == all.end()) own = std::ranges::find_if(all, suits);
      if (own == all.end() || std::ranges::count(all, key, &KeptPlace::taker) > 0) continue;
      queue.kept_place(own - all.begin()).taker = key;
    }
  }
}

// Whether the places, which are of one job and do not serve it now, may yet do so.
bool MayServeLater(const std::vector<const KeptPlace*>& places, PodLister& lister,
                   const Cluster& cluster) {
  const QueuedJob& job = *cluster.queue.FindJobOf(places.front()->taker);
  const auto awaits_leaver = [&](const KeptPlace* kept) {
    return FindMoved(*kept, cluster.pods) != nullptr ||
           std::ranges::any_of(cluster.ledger.info(kept->place.node).allocations(),
                               [&](const auto& entry) { return lister.IsLeaving(*entry.first); });
  };
  const auto is_of_gang = [&](const KeptPlace& kept) {
    return kept.taker.empty() && !job.gang.empty() &&
           kept.place.allocation.pod->batch.gang == job.gang;
  };
  return std::ranges::any_of(places, awaits_leaver) ||
         std::ranges::any_of(cluster.queue.kept_places(), is_of_gang);
}

// The places are of one job. If it can start, the result stays in the transaction.
std::optional<ScheduleResult> Fit(const std::vector<const KeptPlace*>& places, PodLister& lister,
                                  const Cluster& cluster, Transaction& transaction) {
  const Pod& first = *cluster.queue.pod(places.front()->taker).pod;
  MissingMembers missing;
  if (!first.batch.gang.empty()) missing = lister.MissingFrom(lister.GangOf(first));
  ScheduleResult result{.is_pinned = true, .is_elastic = missing.count() <= 0};
  for (const KeptPlace* kept : places) transaction.Unreserve(kept->place);
  for (const KeptPlace* kept : places) {
    const QueuedPod& queued = cluster.queue.pod(kept->taker);
    const NodeId node = kept->place.node;
    if (!queued.pod->IsSchedulable() || queued.AsMember().RulesOut(cluster.ledger.info(node)))
      return std::nullopt;
    transaction.Unreserve(
        node, [](const Occupant& other) { return other.kind == AllocationKind::kStarving; });
    std::optional<Placement> place = FitAsPlanned(queued.pod, kept->place, cluster.settings(),
                                                  cluster.ledger, ClusterRules::Scope::kAll);
    if (!place || CheckQueue(*queued.pod, &*place, cluster.queues(), cluster.ledger))
      return std::nullopt;
    transaction.Add(node, place->allocation);
    missing.Count(*queued.pod, 1);
    result.places.push_back(*std::move(place));
  }
  const auto lacks_others = [&](const Placement& place) {
    return missing.MissingFromSubGroupOf(*place.allocation.pod) > 0;
  };
  if (missing.count() > 0 || std::ranges::any_of(result.places, lacks_others)) return std::nullopt;
  return result;
}

}  // namespace

void KeepPlace(const AssignedPod& moved, Placement place, absl::Time now, Cluster& cluster) {
  cluster.queue.AddKeptPlace({.place = std::move(place),
                              .moved_uid = moved.pod->uid,
                              .since = now,
                              .until = now + kReplacementTimeout},
                             cluster.ledger);
}

bool HasKeptPlace(const Pod& pod, const Cluster& cluster) {
  return std::ranges::any_of(cluster.queue.kept_places(),
                             [&](const KeptPlace& kept) { return MayReplace(pod, kept); });
}

bool AwaitsKeptPlace(std::string_view key, const Cluster& cluster) {
  return std::ranges::count(cluster.queue.kept_places(), key, &KeptPlace::taker) > 0;
}

bool MayStillMove(const v1::Eviction& eviction, const Cluster& cluster) {
  if (!IsMove(eviction.rule())) return true;
  const bool needs_place = eviction.rule() == v1::Eviction::RULE_DEFRAG;
  const CachedPod* cached = cluster.pods.Find(PodKey(eviction.namespace_(), eviction.name()));
  if (cached == nullptr) return true;
  const auto is_its_place = [&](const KeptPlace& kept) {
    const Pod& predicted = *kept.place.allocation.pod;
    return predicted.key == cached->pod->key &&
           NodeAdmits(*predicted.request, cluster.ledger.info(kept.place.node), nullptr);
  };
  return cached->pod->batch.disruption.AllowsMoves() &&
         (!needs_place || std::ranges::any_of(cluster.queue.kept_places(), is_its_place));
}

void ReleaseKeptPlaces(absl::Time now, Cluster& cluster) {
  SchedulingQueue& queue = cluster.queue;
  // A Job makes the replacement only once the old pod has gone, and a gang starts only whole.
  const auto job_of = [](const KeptPlace& kept) -> std::string_view {
    const Pod& pod = *kept.place.allocation.pod;
    return pod.batch.gang.empty() ? pod.key : pod.batch.gang;
  };
  absl::flat_hash_set<std::string_view> leaving;
  for (const KeptPlace& kept : queue.kept_places()) {
    const Pod* moved = FindMoved(kept, cluster.pods);
    if (moved != nullptr && !IsStuckTerminating(*moved, now)) leaving.insert(job_of(kept));
  }
  for (size_t i = 0; i < queue.kept_places().size(); ++i) {
    if (leaving.contains(job_of(queue.kept_places()[i])))
      queue.kept_place(i).until = now + kReplacementTimeout;
  }
  queue.EraseKeptPlaces([&](const KeptPlace& kept) { return !IsStillWanted(kept, now, cluster); },
                        cluster.ledger);
}

std::vector<ScheduleResult> TakeKeptPlaces(absl::Time now, Cluster& cluster) {
  SchedulingQueue& queue = cluster.queue;
  ReleaseKeptPlaces(now, cluster);
  if (queue.kept_places().empty()) return {};
  MatchTakers(cluster);
  absl::btree_map<JobId, std::vector<const KeptPlace*>> by_job;
  for (const KeptPlace& kept : queue.kept_places()) {
    if (kept.taker.empty()) continue;
    queue.WakePod(kept.taker, cluster.ledger);
    if (queue.FindQueued(kept.taker) != nullptr)
      by_job[*queue.JobIdOf(kept.taker)].push_back(&kept);
  }

  std::vector<ScheduleResult> results;
  absl::flat_hash_set<std::string> takers;
  {
    CacheLister lister(cluster, queue.victims());
    Transaction transaction(cluster.ledger);
    for (const auto& [id, places] : by_job) {
      const size_t start = transaction.size();
      std::optional<ScheduleResult> result = Fit(places, lister, cluster, transaction);
      if (result) {
        results.push_back(*std::move(result));
      } else {
        transaction.RollBackTo(start);
        if (MayServeLater(places, lister, cluster)) continue;
      }
      for (const KeptPlace* kept : places) takers.insert(kept->taker);
    }
  }
  queue.EraseKeptPlaces([&](const KeptPlace& kept) { return takers.contains(kept.taker); },
                        cluster.ledger);
  return results;
}

}  // namespace berth
