#ifndef BERTH_CORE_PLACEMENT_STATE_TABLE_H_
#define BERTH_CORE_PLACEMENT_STATE_TABLE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"

namespace berth {

// Groups nodes by load, so that one pass over the nodes scores each state once.
//
// Each group is identified by one of its nodes, its leader, so no state is copied. On a hash
// collision one state replaces the other's leader, which costs only some repeated scoring.
class StateTable {
 public:
  // What a pass found for one state.
  struct Memo {
    uint64_t pass = 0;
    std::optional<int64_t> score;
  };

  // `ledger` must outlive the table.
  explicit StateTable(const Ledger& ledger) : ledger_(ledger) {}

  // A memo that only nodes in this one's state share, until the ledger changes. Null for a node
  // that is not `told_by_load`.
  Memo* MemoFor(NodeId node);

 private:
  // Records that two nodes were in the same state. It is valid until either changes.
  struct Link {
    Revision revision = 0;
    Revision leader_revision = 0;
    NodeId leader = 0;
    // A copy, as loading each node for it would take most of a pass.
    bool told_by_load = false;
  };

  const Ledger& ledger_;
  // By node.
  std::vector<Link> links_;
  std::vector<Memo> memos_;
  // By hash of the load.
  std::vector<NodeId> leaders_;
};

}  // namespace berth

#endif  // BERTH_CORE_PLACEMENT_STATE_TABLE_H_
