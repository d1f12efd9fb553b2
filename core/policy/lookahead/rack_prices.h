#ifndef BERTH_CORE_POLICY_LOOKAHEAD_RACK_PRICES_H_
#define BERTH_CORE_POLICY_LOOKAHEAD_RACK_PRICES_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/ledger/ledger.h"
#include "core/ledger/node_columns.h"

namespace berth {

// What it is worth, in cards, to keep one card of a rack free for gangs that need a rack. A rack is
// any kind of network domain. Unlike the rest of a score, it changes with the other nodes.
class RackPrices {
 public:
  // `racks` has each node's rack. It visits only the nodes that have changed.
  void Update(std::shared_ptr<const NodeColumn> racks, const Ledger& ledger);

  double PriceOn(NodeId node) const {
    const int32_t rack = (*racks_)[node];
    return rack == NodeColumn::kNone ? 0 : by_rack_[rack].price;
  }

 private:
  struct Cards {
    int64_t free_millis = 0;
    int64_t all_millis = 0;
    double price = 0;
  };

  std::shared_ptr<const NodeColumn> racks_;
  std::optional<Revision> revision_;
  std::vector<Cards> by_node_;
  std::vector<Cards> by_rack_;
};

}  // namespace berth

#endif  // BERTH_CORE_POLICY_LOOKAHEAD_RACK_PRICES_H_
