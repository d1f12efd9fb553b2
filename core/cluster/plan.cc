#include "core/cluster/plan.h"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/batch/order.h"
#include "core/batch/round.h"
#include "core/cluster/reports.h"
#include "core/cluster/roster.h"
#include "core/kube/allocation_record.h"
#include "core/kube/denial.h"
#include "core/kube/ownership.h"
#include "core/ledger/transaction.h"
#include "core/model/obstacles.h"

namespace berth {
namespace {

using Outcomes = absl::flat_hash_map<const Pod*, v1::PlannedPod*>;

void SetPlaced(v1::Grant grant, v1::PlannedPod& outcome) {
  outcome.set_outcome(v1::PlannedPod::PLACED);
  outcome.set_node(grant.node());
  outcome.mutable_devices()->Swap(grant.mutable_devices());
  outcome.mutable_annotations()->swap(*grant.mutable_annotations());
}

void SetPending(const v1::Refusal& refusal, v1::PlannedPod& outcome) {
  outcome.set_outcome(v1::PlannedPod::PENDING);
  outcome.set_reason(refusal.reason());
  outcome.set_held(refusal.held());
  *outcome.mutable_obstacles() = refusal.obstacles();
}

// Null unless the start evicts nobody, and has its room only once this pod has finished leaving.
const Pod* FindLingering(const Start& start) {
  if (!std::ranges::all_of(start.victims, &Victim::was_leaving)) return nullptr;
  if (!start.victims.empty()) return start.victims.front().place.allocation.pod.get();
  const bool all_linger =
      std::ranges::all_of(start.also_awaits, [](const auto& pod) { return pod->terminating; });
  return all_linger && !start.also_awaits.empty() ? start.also_awaits.front().get() : nullptr;
}

void AddStart(const Start& start, const Outcomes& outcomes, const Cluster& cluster, absl::Time now,
              v1::Plan& plan) {
  const Pod* lingering = FindLingering(start);
  for (const Placed& place : start.places) {
    v1::PlannedPod& outcome = *outcomes.at(place.allocation.pod.get());
    if (lingering == nullptr) {
      SetPlaced(cluster.pods().Describe(place.allocation, place.node, Lease{0, now, now}), outcome);
    } else {
      SetPending(HeldRefusal(v1::Obstacle::CODE_ROOM_CLAIMED,
                             absl::StrCat("has room on node ",
                                          cluster.ledger().info(place.node).name(), " once pod ",
                                          lingering->key, ", which is being deleted, has gone")),
                 outcome);
    }
  }
  for (const Victim& victim : start.victims) {
    if (!victim.was_leaving) *plan.add_evictions() = DescribeEviction(victim);
  }
}

// Why the webhook would turn the pod away, if it looks like a manifest that is yet to be applied.
// It may be a running pod that was written down briefly, so it is charged all the same.
std::string DenialOfBound(const KnownPod& known, const Cluster& cluster) {
  const Pod& pod = *known.pod;
  if (!pod.uid.empty() || pod.running || pod.request->cards.empty() ||
      HasRecord(pod.meta.annotations, cluster.settings())) {
    return "";
  }
  const v1::Pod object = StoredPod(known.stored);
  const bool is_for_another =
      pod.batch.foreign && object.spec().scheduler_name() != kDefaultScheduler;
  if (is_for_another || object.status().ByteSizeLong() > 0) return "";
  return DenyNodeName(object.spec(), pod, cluster.ledger());
}

}  // namespace

v1::Plan MakePlan(Cluster& cluster, absl::Time now) {
  v1::Plan plan;
  for (NodeId id = 0; id < cluster.ledger().id_limit(); ++id) {
    for (v1::Problem& problem : ProblemsOn(cluster.ledger().info(id), cluster)) {
      *plan.add_problems() = std::move(problem);
    }
  }
  for (v1::Problem& problem : cluster.BatchProblems()) *plan.add_problems() = std::move(problem);

  ClusterRoster roster(cluster.pods(), cluster.objects());
  Transaction transaction(cluster.ledger());
  std::vector<Job> jobs;
  Outcomes outcomes;
  for (const KnownPod& known : cluster.pods().all()) {
    const std::string denial = known.bound() ? DenialOfBound(known, cluster) : "";
    if (known.bound() && denial.empty()) continue;
    const Pod& pod = *known.pod;
    v1::PlannedPod& outcome = *plan.add_pods();
    outcome.set_namespace_(pod.namespace_name());
    outcome.set_name(pod.name());
    if (known.bound()) {
      outcome.set_outcome(v1::PlannedPod::INVALID);
      outcome.set_reason(denial);
    } else if (known.hold) {
      SetPlaced(cluster.pods().Describe(*known.hold), outcome);
    } else if (!pod.fault.empty()) {
      outcome.set_outcome(v1::PlannedPod::INVALID);
      outcome.set_reason(pod.fault);
    } else if (!pod.gated_because.empty()) {
      SetPending(RefusalOfGatedPod(pod.gated_because), outcome);
    } else {
      outcome.set_backfill(IsEmptyRequest(pod));
      outcomes[&pod] = &outcome;
      cluster.waiting().LiftRoomOf(pod, transaction);
      roster.AddToJobs({known.pod}, jobs);
    }
  }

  const RoundResult result = RunRound(cluster.ContextFor(roster, now), jobs, {});
  for (const Start& start : result.starts) AddStart(start, outcomes, cluster, now, plan);
  for (const Setback& setback : result.setbacks) {
    for (const Pod* pod : setback.pods) SetPending(setback.refusal, *outcomes.at(pod));
  }
  return plan;
}

}  // namespace berth
