#include "core/cluster/plan.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "core/batch/order.h"
#include "core/cluster/reports.h"
#include "core/ledger/trial.h"

namespace berth {
namespace {

struct Turn {
  std::shared_ptr<const Pod> pod;
  v1::PlannedPod* outcome;
};

void SetPlaced(v1::Grant grant, v1::PlannedPod& outcome) {
  outcome.set_outcome(v1::PlannedPod::PLACED);
  outcome.set_node(grant.node());
  outcome.mutable_devices()->Swap(grant.mutable_devices());
  outcome.mutable_annotations()->swap(*grant.mutable_annotations());
}

void SetPending(v1::Refusal refusal, v1::PlannedPod& outcome) {
  outcome.set_outcome(v1::PlannedPod::PENDING);
  outcome.set_reason(refusal.reason());
  outcome.mutable_obstacles()->Swap(refusal.mutable_obstacles());
}

}  // namespace

v1::Plan MakePlan(Cluster& cluster, absl::Time now) {
  v1::Plan plan;
  for (NodeId id = 0; id < cluster.ledger().id_limit(); ++id) {
    for (v1::Problem& problem : ProblemsOn(cluster.ledger().books(id), cluster)) {
      *plan.add_problems() = std::move(problem);
    }
  }

  std::vector<Turn> turns;
  for (const KnownPod& known : cluster.pods().all()) {
    if (known.bound()) continue;
    const Pod& pod = *known.pod;
    v1::PlannedPod& outcome = *plan.add_pods();
    outcome.set_namespace_(pod.namespace_name());
    outcome.set_name(pod.name());
    if (known.hold) {
      SetPlaced(cluster.pods().Describe(*known.hold), outcome);
    } else if (!pod.fault.empty()) {
      outcome.set_outcome(v1::PlannedPod::INVALID);
      outcome.set_reason(pod.fault);
    } else {
      outcome.set_backfill(IsEmptyRequest(pod));
      turns.push_back({known.pod, &outcome});
    }
  }
  std::ranges::stable_sort(turns, GoesBefore,
                           [](const Turn& turn) -> const Pod& { return *turn.pod; });

  Trial trial(cluster.ledger());
  for (const auto& [pod, outcome] : turns) {
    if (const std::optional<NodeId> node = cluster.placer().Place(pod, {}, trial)) {
      SetPlaced(cluster.pods().Describe({*node, pod, Lease{0, now, now}}), *outcome);
    } else {
      SetPending(cluster.placer().Explain(*pod, {}), *outcome);
    }
  }
  return plan;
}

}  // namespace berth
