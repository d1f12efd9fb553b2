#ifndef BERTH_CORE_BATCH_HOLDS_H_
#define BERTH_CORE_BATCH_HOLDS_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "core/batch/context.h"
#include "core/batch/domain_choice.h"
#include "core/batch/held_room.h"
#include "core/batch/job.h"
#include "core/batch/seater.h"
#include "core/ledger/transaction.h"

namespace berth {

// The room that one starving job holds from round to round.
struct JobHold {
  using Rank = std::pair<int64_t, absl::Time>;

  std::string job;
  // A gang and a lone pod may have one name.
  bool is_gang = false;
  // The job's negated priority, then since when it has waited. The lowest has first pick of nodes.
  Rank rank;
  absl::Time since;
  HeldRoom room;
  // As things stood when the room was planned.
  absl::Time planned_at;
  Revision node_revision = 0;
  int32_t emptier_nodes = 0;

  bool IsFor(const Pod& pod) const {
    return is_gang ? job == pod.batch.gang : pod.batch.gang.empty() && job == pod.key;
  }
};

// Says which starving jobs hold room during a round, and from whom it is kept.
//
// Each hold drains nodes, so one more job gets one only when the latest has stood for
// `hold_room_after`. Then a job that waits for a pod that never ends keeps no other from its nodes.
class Holds {
 public:
  // `context` and `transaction` must outlive this. None of `holds` may be in the ledger.
  Holds(const Context& context, Transaction& transaction, std::vector<JobHold> holds);

  void KeepOnly(absl::FunctionRef<bool(const JobHold&)> is_starving);

  // Leaves in the ledger just the room that the unit may not use. Call it before each turn, as the
  // calls below need the job's own room to be out of the ledger.
  void PrepareFor(const Job& job, const Unit& unit, bool is_starving);

  enum class Outcome : uint8_t { kHeld, kNotSought, kNoneFound };
  // For a starving job that has found no room.
  Outcome HoldFor(const Job& job, const Unit& unit, const DomainChoice& choice);
  // Empty for a job that holds nothing.
  absl::Span<const Placed> PlacesOf(const Job& job) const;
  void End(const Job& job);

  std::vector<JobHold> Take() &&;

 private:
  struct Entry {
    JobHold hold;
    bool is_booked = false;
  };

  bool MayUse(const JobHold& hold, const Job& job, const Unit& unit, bool is_starving,
              bool holds_older) const;
  bool MayBegin(const JobHold& hold) const;
  absl::flat_hash_set<NodeId> NodesAheadOf(const JobHold& hold) const;
  int32_t CountEmptierNodes(const HeldRoom& room) const;
  bool IsFresh(const JobHold& hold, const Unit& unit,
               const absl::flat_hash_set<NodeId>& taken) const;

  const Context& context_;
  Transaction& transaction_;
  // Oldest first.
  std::vector<Entry> entries_;
};

}  // namespace berth

#endif  // BERTH_CORE_BATCH_HOLDS_H_
