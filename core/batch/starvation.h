#ifndef BERTH_CORE_BATCH_STARVATION_H_
#define BERTH_CORE_BATCH_STARVATION_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/batch/cycle_context.h"
#include "core/batch/job.h"
#include "core/batch/shares.h"
#include "core/batch/unit.h"
#include "core/ledger/node_info.h"
#include "core/ledger/reservation.h"
#include "core/ledger/transaction.h"

namespace berth {

// Decides, during one cycle, which starving jobs have a reservation and who must keep out of it.
//
// Each reservation drains nodes, so another job gets one only when the newest is `hold_room_after`
// old. A job that waits for a pod that never ends thus cannot block the others. Jobs that
// would borrow beside other queues get them far more seldom.
class StarvingJobs {
 public:
  // The arguments must outlive this.
  StarvingJobs(const CycleContext& context, const Shares& shares, Transaction& transaction)
      : context_(context), shares_(shares), transaction_(transaction) {}

  // Takes over the job's `starvation` from the cycle before. Call it before the first turn.
  void Resume(const Job& job);

  // Leaves in the ledger just the reservations that the unit may not use. Call it before each turn,
  // as the calls below need the job's own reservation to be out of the ledger.
  void PrepareFor(const Job& job, const Unit& unit, bool is_starving);

  // Whether a starving job with no reservation may get one now.
  bool MayBegin(const Job& job, const Unit& unit);

  enum class Outcome : uint8_t { kReserved, kNotSought, kNoneFound };

  // For a starving job that has found no room.
  Outcome ReserveFor(const Job& job, const Unit& unit, const UnitSets& sets);
  // Null for a job that has none.
  const Reservation* ReservationOf(const Job& job) const;
  void End(const Job& job);

  Ration ration() const { return ration_; }
  std::vector<std::pair<const Job*, Starvation>> Take() &&;

 private:
  struct Entry {
    const Job* job = nullptr;
    Starvation starvation;
    bool is_in_ledger = false;
    // To its queue.
    Amounts cost;
  };

  bool IsRationed(const Unit& unit) const;
  bool HasRationFor(const Job& job, const Unit& unit) const;
  bool RefuseRation(const Job& job, const Unit& unit);
  void UseRation(Starvation& starvation);
  bool IsOwedInstead(const Entry& entry, const Unit& unit) const;
  bool MayUse(const Entry& entry, const Job& job, const Unit& unit, bool is_starving,
              bool is_older) const;

  absl::flat_hash_set<NodeId> NodesAheadOf(const Entry& entry) const;
  int32_t CountEmptierNodes(const Reservation& reservation) const;
  bool IsFresh(const Starvation& starvation, const Unit& unit,
               const absl::flat_hash_set<NodeId>& taken) const;

  const CycleContext& context_;
  const Shares& shares_;
  Transaction& transaction_;
  // Oldest first.
  std::vector<Entry> entries_;
  Ration ration_{context_.ration.from};
};

}  // namespace berth

#endif  // BERTH_CORE_BATCH_STARVATION_H_
