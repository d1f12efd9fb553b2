#ifndef BERTH_CORE_BATCH_CYCLE_CONTEXT_H_
#define BERTH_CORE_BATCH_CYCLE_CONTEXT_H_

#include <cstdint>
#include <ranges>
#include <vector>

#include "absl/time/time.h"
#include "core/batch/job.h"
#include "core/batch/queues.h"
#include "core/batch/topology.h"
#include "core/ledger/ledger.h"
#include "core/model/batch.h"
#include "core/model/pod.h"
#include "core/model/settings.h"
#include "core/placement/placer.h"

namespace berth {

// What a round must know of pods that it was not asked to place.
class PodLister {
 public:
  virtual ~PodLister() = default;

  // The reference lasts as long as the roster.
  virtual const Gang& GangOf(const Pod& member) = 0;
  // The budgets that an eviction of the pod would draw on.
  virtual std::vector<const DisruptionBudget*> BudgetsOf(const Pod& pod) = 0;
  // What the budget has left after the evictions that it has yet to hear of.
  virtual int32_t DisruptionsLeft(const DisruptionBudget& budget) = 0;
  // Whether the pod is being deleted, or is about to be for an earlier round's sake.
  virtual bool IsLeaving(const Pod& pod) = 0;
  // When the first berth.dev/max-runtime of a running pod is up.
  virtual absl::Time EarliestDue() = 0;

  // The holders that count towards the gang's minimum.
  auto Staying(const Gang& gang) {
    return std::views::filter(gang.assigned_pods, [this](const AssignedPod& assigned_pod) {
      return !IsLeaving(*assigned_pod.pod);
    });
  }

  // What the gang lacks with only those.
  MissingMembers MissingFrom(const Gang& gang) {
    MissingMembers missing(gang);
    for (const AssignedPod& member : Staying(gang)) missing.Count(*member.pod, 1);
    return missing;
  }
};

// What one round works with. All of it outlives the round.
struct CycleContext {
  const Settings& settings;
  Ledger& ledger;
  Placer& placer;
  const Queues& queues;
  Topology& topology;
  PodLister& lister;
  absl::Time now;
};

}  // namespace berth

#endif  // BERTH_CORE_BATCH_CYCLE_CONTEXT_H_
