#ifndef BERTH_CORE_LEDGER_TRANSACTION_H_
#define BERTH_CORE_LEDGER_TRANSACTION_H_

#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/ledger/allocation.h"
#include "core/ledger/ledger.h"

namespace berth {

// The one way to change bookings. Changes show in the ledger at once, and are undone when the trial
// is destroyed, unless it was kept. Nodes must not be set or removed while a trial is open, and
// trials that overlap must end in reverse order.
class Transaction {
 public:
  explicit Transaction(Ledger& ledger) : ledger_(ledger) {}
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void Add(NodeId node, Allocation allocation);
  // The node need not be present, but the ledger must be able to hold it.
  NodeId Add(std::string_view node, Allocation allocation);

  // `pod` must be booked on `node`.
  void Remove(NodeId node, const Pod& pod);

  // How many changes it has made.
  size_t size() const { return steps_.size(); }
  // Undoes all but the first `size`.
  void RollBackTo(size_t size);

  void Commit() && { committed_ = true; }

 private:
  struct Step {
    NodeId node;
    const Pod* pod;
    // What an Unbook took out.
    std::optional<Allocation> removed;
  };

  Ledger& ledger_;
  absl::InlinedVector<Step, 2> steps_;
  // Absent nodes on which a step has been undone.
  std::vector<NodeId> absent_nodes_;
  bool committed_ = false;
};

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_TRANSACTION_H_
