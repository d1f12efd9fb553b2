#ifndef BERTH_CORE_BATCH_CYCLE_H_
#define BERTH_CORE_BATCH_CYCLE_H_

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "berth/v1/refusal.pb.h"
#include "core/batch/cycle_context.h"
#include "core/batch/job.h"
#include "core/batch/line.h"
#include "core/batch/preemption_state.h"
#include "core/ledger/reservation.h"
#include "core/model/pod.h"

namespace berth {

// Ends the reason of a starving job that has a reservation.
inline constexpr std::string_view kRoomIsHeld = "; room is being held for it";

// Pods that may start together, once their victims have gone.
struct ScheduleResult {
  std::vector<Placement> places;
  std::vector<Victim> victims;
  // Victims of earlier results whose room this one also takes.
  std::vector<std::shared_ptr<const Pod>> also_awaits;
  // The nodes were chosen together, or within a domain, so none may be swapped for another.
  bool is_pinned = false;
  // Its pods are beyond their gang's minimum.
  bool is_elastic = false;
};

// Pods that do not start.
struct Unschedulable {
  std::vector<const Pod*> pods;
  // Its `reason` is empty if room is short and the job did not ask to be explained.
  v1::Refusal refusal;
  // If not empty, what kept it from a victim. Any reason ends with it.
  std::string note;
  bool is_elastic = false;
  // The job is starving, and no nodes were found to reserve for it.
  bool found_none_to_reserve = false;
  // Other pods may be moved for these.
  bool may_defragment = false;
};

struct CycleResult {
  // In the order decided.
  std::vector<ScheduleResult> scheduled;
  std::vector<Unschedulable> unschedulable;
  // The reservations for the next cycle. None is in the ledger.
  std::vector<std::pair<const Job*, Starvation>> starving;
  Ration ration;
  // For each deferred resize that needs any.
  std::vector<std::vector<Victim>> victims_of_resizes;
};

enum class CycleMode : uint8_t {
  kFull,
  // Evicts nobody, reserves nothing and keeps lookahead's prices as they are.
  kFreeRoomOnly,
};

// One scheduling cycle. It gives every job its turn, each seeing what the earlier ones took, and
// then undoes all of it, lookahead's prices too. Every pod of `jobs` ends up in one result.
// So do those that it wakes from `lines`, which may be null.
CycleResult RunCycle(const CycleContext& context, absl::Span<const Job> jobs, CycleMode mode,
                     const WaitingLines* lines = nullptr);

// The code of a held refusal, and otherwise none.
v1::Obstacle::Code HeldFor(const v1::Refusal& refusal);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_CYCLE_H_
