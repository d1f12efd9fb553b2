#ifndef BERTH_CORE_BATCH_PROGRESS_H_
#define BERTH_CORE_BATCH_PROGRESS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "berth/v1/refusal.pb.h"
#include "core/batch/cycle_context.h"
#include "core/batch/job.h"
#include "core/batch/job_order.h"
#include "core/batch/unit.h"

namespace berth {

// A job's progress during the cycle.
struct Progress {
  const Job* job = nullptr;
  std::optional<QueueId> queue;
  int32_t priority = 0;
  MissingMembers missing;
  // The members not yet decided, the next one last.
  std::vector<const Member*> left;
  std::vector<AssignedPod> assigned_pods;
  Footprint used;
  // Its position in the cycle.
  size_t index = 0;
  // The jobs behind it in its line that have not joined the cycle.
  int64_t followers = 0;

  // The last turn of a single elastic member, which the next is likely to repeat.
  struct LastTurn {
    const Member* member = nullptr;
    // Set if it was refused, when the ledger had this many changes.
    std::optional<v1::Refusal> refusal;
    uint64_t changes = 0;
    // Otherwise the domain that it went to.
    Domain domain;
  };
  LastTurn last_turn;
};

// Counts the job's members that are assigned or nominated, and puts the rest in order.
Progress ProgressOf(const Job& job, const CycleContext& context);

// Why the job gets no turn at all.
std::optional<v1::Refusal> CheckAdmissible(const Progress& progress, const Queues& queues);

void CountMember(Progress& progress, NodeId node, const Allocation& allocation,
                 const Ledger& ledger);

// Whether the job is large enough for small pods to block, and has waited long.
bool IsStarving(const Progress& progress, const CycleContext& context);

// The place of its next turn in its queue. It must have members left.
OrderKey OrderKeyOf(const Progress& progress, const CycleContext& context);

// The next pods to try: the gang's missing members, or else one more member with its sub-group.
// The unit has no right to evict yet.
Unit NextUnit(const Progress& progress, const CycleContext& context);

// Takes the unit's candidates out of those that are left.
void Forget(const Unit& unit, Progress& progress);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_PROGRESS_H_
