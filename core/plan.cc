#include "core/plan.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "berth/v1/kubernetes.pb.h"
#include "berth/v1/refusal.pb.h"
#include "berth/v1/state.pb.h"
#include "core/batch/cycle.h"
#include "core/batch/job.h"
#include "core/batch/preemption_state.h"
#include "core/cache/cache_lister.h"
#include "core/cache/cluster_state.h"
#include "core/cache/describe.h"
#include "core/cache/objects.h"
#include "core/cache/stored_object.h"
#include "core/kube/allocation_record.h"
#include "core/kube/denial.h"
#include "core/kube/ownership.h"
#include "core/ledger/node_info.h"
#include "core/ledger/reservation.h"
#include "core/ledger/transaction.h"
#include "core/model/obstacles.h"
#include "core/model/pod.h"

namespace berth {
namespace {

using Outcomes = absl::flat_hash_map<const Pod*, v1::PlannedPod*>;

void SetPlaced(v1::Grant grant, v1::PlannedPod& outcome) {
  outcome.set_outcome(v1::PlannedPod::PLACED);
  outcome.set_node(grant.node());
  outcome.mutable_devices()->Swap(grant.mutable_devices());
  outcome.mutable_claims()->Swap(grant.mutable_claims());
  outcome.mutable_annotations()->swap(*grant.mutable_annotations());
}

void SetPending(const v1::Refusal& refusal, v1::PlannedPod& outcome) {
  outcome.set_outcome(v1::PlannedPod::PENDING);
  outcome.set_reason(refusal.reason());
  outcome.set_held(refusal.held());
  *outcome.mutable_obstacles() = refusal.obstacles();
}

// A terminating pod that the result waits for. Null if there is none, or if the result evicts.
const Pod* FindLingering(const ScheduleResult& scheduled) {
  if (!std::ranges::all_of(scheduled.victims, &Victim::was_leaving)) return nullptr;
  if (!scheduled.victims.empty()) return scheduled.victims.front().place.allocation.pod.get();
  const bool all_linger =
      std::ranges::all_of(scheduled.also_awaits, [](const auto& pod) { return pod->terminating; });
  return all_linger && !scheduled.also_awaits.empty() ? scheduled.also_awaits.front().get()
                                                      : nullptr;
}

void AddEvictions(absl::Span<const Victim> victims, absl::Time now, v1::Plan& plan) {
  for (const Victim& victim : victims) {
    if (!victim.was_leaving)
      *plan.add_evictions() =
          DescribeEviction(*victim.place.allocation.pod, victim.rule, victim.reason, now);
  }
}

void AddScheduled(const ScheduleResult& scheduled, const Outcomes& outcomes,
                  const ClusterState& cluster, absl::Time now, v1::Plan& plan) {
  const Pod* lingering = FindLingering(scheduled);
  for (const Placement& place : scheduled.places) {
    v1::PlannedPod& outcome = *outcomes.at(place.allocation.pod.get());
    if (lingering == nullptr) {
      SetPlaced(DescribeGrant(place.allocation, place.node, GrantTerms{0, now, now}, cluster),
                outcome);
    } else {
      SetPending(HeldRefusal(v1::Obstacle::CODE_ROOM_CLAIMED,
                             absl::StrCat("has room on node ",
                                          cluster.ledger.info(place.node).name(), " once pod ",
                                          lingering->key, ", which is being deleted, has gone")),
                 outcome);
    }
  }
  AddEvictions(scheduled.victims, now, plan);
}

// Why the webhook would reject the pod, if it looks like a manifest that is not applied yet. It is
// still charged, as it may be a shortened description of a running pod.
std::string DenialOfBound(const CachedPod& cached, const ClusterState& cluster) {
  const Pod& pod = *cached.pod;
  if (!pod.uid.empty() || pod.running || pod.request->limits().empty() ||
      HasRecord(pod.meta.annotations, cluster.settings())) {
    return "";
  }
  const v1::Pod object = StoredPod(cached.stored);
  const bool is_for_another =
      pod.batch.foreign && object.spec().scheduler_name() != kDefaultScheduler;
  if (is_for_another || object.status().ByteSizeLong() > 0) return "";
  return DenyNodeName(object.spec(), pod, cluster.ledger);
}

}  // namespace

v1::Plan PlanPods(absl::Span<const CachedPod* const> pods, Cluster& cluster, absl::Time now) {
  v1::Plan plan;
  CacheLister lister(cluster);
  Transaction transaction(cluster.ledger);
  std::vector<Job> jobs;
  Outcomes outcomes;
  for (const CachedPod* cached : pods) {
    const Pod& pod = *cached->pod;
    v1::PlannedPod& outcome = *plan.add_pods();
    outcome.set_namespace_(pod.namespace_name());
    outcome.set_name(pod.name());
    outcome.set_unchecked(pod.unchecked);
    if (cached->bound()) {
      outcome.set_outcome(v1::PlannedPod::INVALID);
      outcome.set_reason(DenialOfBound(*cached, cluster));
    } else if (cached->assigned) {
      SetPlaced(DescribeGrant(*cached->assigned, cluster), outcome);
    } else if (!pod.fault.empty()) {
      outcome.set_outcome(v1::PlannedPod::INVALID);
      outcome.set_reason(pod.fault);
    } else if (!pod.gated_because.empty()) {
      SetPending(RefusalOfHeldPod(pod.gated_because), outcome);
    } else {
      outcome.set_backfill(IsEmptyRequest(pod));
      outcomes[&pod] = &outcome;
      cluster.queue.IgnoreOwnReservations(pod, transaction);
      lister.AddToJobs({cached->pod}, jobs);
    }
  }

  const CycleResult result = RunCycle(cluster.ContextFor(lister, now), jobs, CycleMode::kFull);
  for (const ScheduleResult& scheduled : result.scheduled)
    AddScheduled(scheduled, outcomes, cluster, now, plan);
  for (const std::vector<Victim>& victims : result.victims_of_resizes)
    AddEvictions(victims, now, plan);
  for (const Unschedulable& unschedulable : result.unschedulable) {
    for (const Pod* pod : unschedulable.pods) SetPending(unschedulable.refusal, *outcomes.at(pod));
  }
  return plan;
}

v1::Plan MakePlan(Cluster& cluster, absl::Time now) {
  const auto is_listed = [&](const CachedPod& cached) {
    return !cached.bound() || !DenialOfBound(cached, cluster).empty();
  };
  v1::Plan plan = PlanPods(cluster.pods.List(is_listed), cluster, now);
  for (NodeId id = 0; id < cluster.ledger.id_limit(); ++id) {
    for (v1::Problem& problem : ProblemsOn(cluster.ledger.info(id), cluster))
      *plan.add_problems() = std::move(problem);
  }
  for (v1::Problem& problem : StandingProblems(cluster)) *plan.add_problems() = std::move(problem);
  return plan;
}

}  // namespace berth
