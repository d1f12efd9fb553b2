#include "core/placement/state_table.h"

#include <utility>

namespace berth {

StateTable::Memo& StateTable::MemoFor(NodeId node) {
  if (std::cmp_greater_equal(node, links_.size())) links_.resize(ledger_.id_limit());
  if (links_[node].revision != ledger_.revision(node)) {
    // Starting over is the cheapest way to drop the states that no node is in any more.
    if (states_.size() > 2 * links_.size()) {
      states_.clear();
      links_.assign(links_.size(), {});
    }
    links_[node] = {ledger_.revision(node), &states_[ledger_.books(node).load()]};
  }
  return *links_[node].memo;
}

}  // namespace berth
