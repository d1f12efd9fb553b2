#ifndef BERTH_CORE_BATCH_ROUND_H_
#define BERTH_CORE_BATCH_ROUND_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "berth/v1/refusal.pb.h"
#include "core/batch/casualties.h"
#include "core/batch/context.h"
#include "core/batch/holds.h"
#include "core/batch/job.h"

namespace berth {

// Pods that may start together, once their victims have gone.
struct Start {
  std::vector<Placed> places;
  std::vector<Victim> victims;
  // Victims of earlier starts whose room this one also takes.
  std::vector<std::shared_ptr<const Pod>> also_awaits;
  // The places were chosen together, or within a domain, so none may be swapped for another.
  bool is_pinned = false;
  // Of a member beyond its gang's minimum.
  bool is_elastic = false;
};

// Pods that do not start.
struct Setback {
  std::vector<const Pod*> pods;
  // Its `reason` is empty if room is short and the job did not ask to be explained.
  v1::Refusal refusal;
  bool is_elastic = false;
  // The job is starving, and no room that it could hold was found.
  bool found_none_to_hold = false;
};

struct RoundResult {
  // In the order decided.
  std::vector<Start> starts;
  std::vector<Setback> setbacks;
  std::vector<JobHold> holds;
};

struct RoundOptions {
  bool may_evict = true;
  // From the round before. They must not be in the ledger.
  std::vector<JobHold> holds;
};

// Gives every job its turn, each seeing what the earlier ones took, and then takes all of it back.
// Every pod of `jobs` ends up in one start or one setback.
RoundResult RunRound(const Context& context, absl::Span<const Job> jobs, RoundOptions options);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_ROUND_H_
