#ifndef BERTH_CORE_LEDGER_TRANSACTION_H_
#define BERTH_CORE_LEDGER_TRANSACTION_H_

#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "core/ledger/allocation.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/ledger/reservation.h"
#include "core/model/pod.h"

namespace berth {

// The one way to change allocations and reservations. Changes show in the ledger at once, and are
// undone when the transaction is destroyed, unless it was committed.
//
// Nodes must not be set or removed while a transaction is open, and transactions that overlap must
// end in reverse order.
class Transaction {
 public:
  explicit Transaction(Ledger& ledger) : ledger_(ledger) {}
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void Add(NodeId node, Allocation allocation);
  // The node need not be present, but the ledger must have room for its name.
  NodeId Add(std::string_view node, Allocation allocation);
  // `pod` must be assigned to `node`.
  void Remove(NodeId node, const Pod& pod) { Remove(node, Occupant{&pod}); }

  void Reserve(const Reservation& reservation);
  // These skip what is out of the ledger already.
  void Unreserve(const Reservation& reservation);
  void Unreserve(const Placement& placement);
  // Removes the node's reservations for which `is_ignored` is true.
  void Unreserve(NodeId node, absl::FunctionRef<bool(const Occupant&)> is_ignored);

  // How many changes it has made.
  size_t size() const { return steps_.size(); }
  // Undoes all but the first `size`.
  void RollBackTo(size_t size);

  void Commit() && { committed_ = true; }

 private:
  struct Step {
    NodeId node;
    Occupant occupant;
    // Unset for an addition.
    std::optional<Allocation> removed;
  };

  void Remove(NodeId node, Occupant occupant);

  Ledger& ledger_;
  absl::InlinedVector<Step, 2> steps_;
  // Absent nodes on which a step has been undone.
  std::vector<NodeId> absent_nodes_;
  bool committed_ = false;
};

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_TRANSACTION_H_
