#ifndef BERTH_CORE_PLACEMENT_STATE_TABLE_H_
#define BERTH_CORE_PLACEMENT_STATE_TABLE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "core/ledger/ledger.h"

namespace berth {

// Groups nodes by load, so that one pass over the nodes scores each state once.
class StateTable {
 public:
  // What a pass found for one state.
  struct Memo {
    uint64_t pass = 0;
    std::optional<int64_t> score;
  };

  // `ledger` must outlive the table.
  explicit StateTable(const Ledger& ledger) : ledger_(ledger) {}

  // The memo of all nodes in this one's state, valid until the next call.
  Memo& MemoFor(NodeId node);

 private:
  struct Link {
    Revision revision = 0;
    Memo* memo = nullptr;
  };

  const Ledger& ledger_;
  absl::node_hash_map<NodeLoad, Memo> states_;
  // By node.
  std::vector<Link> links_;
};

}  // namespace berth

#endif  // BERTH_CORE_PLACEMENT_STATE_TABLE_H_
