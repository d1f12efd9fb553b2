#ifndef BERTH_CORE_BATCH_CYCLE_CONTEXT_H_
#define BERTH_CORE_BATCH_CYCLE_CONTEXT_H_

#include <cstdint>
#include <ranges>
#include <string_view>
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

// What a cycle needs to know about pods other than those that it places.
class PodLister {
 public:
  virtual ~PodLister() = default;

  // The reference lasts as long as the lister.
  virtual const Gang& GangOf(const Pod& member) = 0;
  // The budgets that an eviction of the pod would draw on. The Eviction API refuses it if there
  // are several.
  virtual std::vector<const DisruptionBudget*> BudgetsOf(const Pod& pod) = 0;
  // The disruptions that the budget still allows, less the evictions that it has not counted yet.
  virtual int32_t DisruptionsLeft(const DisruptionBudget& budget) = 0;
  // Whether the pod is being deleted, or is a victim of an earlier cycle.
  virtual bool IsLeaving(const Pod& pod) = 0;
  // The earliest time at which a running pod reaches its berth.dev/max-runtime.
  virtual absl::Time EarliestDue() = 0;
  // The running pods that wait for room to grow.
  virtual std::vector<AssignedPod> DeferredResizes() = 0;
  // The mean number of cards that a leaf queue has held, where the past fades by `usage_half_life`.
  virtual double RecentCards(std::string_view queue) = 0;

  // Whether any pod allows moves, and the limit on their rate allows one too.
  virtual bool AllowsMoves(absl::Time now) = 0;
  // The running pods that may give way to another queue's now, in no order.
  virtual std::vector<AssignedPod> ListReadyToGiveWay(absl::Time now) = 0;

  // A job has one priority, as a preemptor and as a victim.
  int32_t PriorityOf(const Pod& pod) {
    return pod.batch.gang.empty() ? pod.batch.priority : GangOf(pod).priority;
  }

  // The assigned pods that count towards the gang's minimum.
  auto Staying(const Gang& gang) {
    return std::views::filter(gang.assigned_pods, [this](const AssignedPod& assigned_pod) {
      return !IsLeaving(*assigned_pod.pod);
    });
  }

  // How many members the gang lacks if only those count.
  MissingMembers MissingFrom(const Gang& gang) {
    MissingMembers missing(gang);
    for (const AssignedPod& member : Staying(gang)) missing.Count(*member.pod, 1);
    return missing;
  }
};

// The limit on reservations for starving jobs that would borrow, as one cycle hands it to the next.
struct Ration {
  // No further such job gets one before this.
  absl::Time from = absl::InfinitePast();
  // Since when the oldest has waited that the last cycle refused one.
  absl::Time oldest_refused = absl::InfiniteFuture();
};

// The inputs of one cycle. They must all outlive it.
struct CycleContext {
  const Settings& settings;
  Ledger& ledger;
  Placer& placer;
  const Queues& queues;
  Topology& topology;
  PodLister& lister;
  absl::Time now;
  Ration ration;
};

}  // namespace berth

#endif  // BERTH_CORE_BATCH_CYCLE_CONTEXT_H_
