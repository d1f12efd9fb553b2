#ifndef BERTH_CORE_BATCH_LINE_H_
#define BERTH_CORE_BATCH_LINE_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "berth/v1/refusal.pb.h"
#include "core/batch/cost_estimator.h"
#include "core/batch/cycle_context.h"
#include "core/batch/job.h"
#include "core/batch/job_order.h"
#include "core/batch/progress.h"
#include "core/batch/unit.h"
#include "core/ledger/footprint.h"

namespace berth {

// About what all the job's members cost their queue.
Footprint EstimateFootprint(const Job& job, CostEstimator& estimator);

// One job of a line, as far as is needed to tell that none of them can start.
struct LineExample {
  // The job must be admissible.
  LineExample(const Progress& progress, const CycleContext& context);
  LineExample(const LineExample&) = delete;
  LineExample& operator=(const LineExample&) = delete;

  std::vector<Member> members;
  // Of `members`.
  Unit unit;
  OrderKey order;
  // Of this job, and of each behind it, which may share its claims.
  Footprint cost;
  Footprint follower_cost;
  // A hash of all that `MayFitFreeRoom` reads of the unit.
  size_t shapes = 0;
};

// A line whose first job joins the cycle only if, when its turn comes, it might start or be held.
struct DormantLine {
  LineId id = 0;
  int64_t jobs = 0;
  bool is_held = false;
  // Of its first job.
  absl::Time created;
  uint64_t sequence = 0;
  absl::Time waiting_since;
  std::shared_ptr<const LineExample> example;
};

// The jobs that wait in lines during a cycle.
struct WaitingLines {
  std::vector<DormantLine> dormant;
  // Takes the first job out of a line. It must outlive the cycle's result. Null if there is none.
  absl::FunctionRef<const Job*(LineId)> wake;
};

}  // namespace berth

#endif  // BERTH_CORE_BATCH_LINE_H_
