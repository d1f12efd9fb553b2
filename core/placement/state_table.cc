#include "core/placement/state_table.h"

#include <bit>
#include <utility>

#include "absl/hash/hash.h"

namespace berth {

StateTable::Memo* StateTable::MemoFor(NodeId node) {
  if (std::cmp_greater_equal(node, links_.size())) {
    links_.resize(ledger_.id_limit());
    memos_.resize(ledger_.id_limit());
    leaders_.resize(std::bit_ceil(4 * links_.size()));
  }
  Link& link = links_[node];
  if (link.revision != ledger_.revision(node) ||
      link.leader_revision != ledger_.revision(link.leader)) {
    const NodeLoad& load = ledger_.info(node).load();
    NodeId& leader = leaders_[absl::HashOf(load) & (leaders_.size() - 1)];
    if (ledger_.info(leader).load() != load) leader = node;
    link = {ledger_.revision(node), ledger_.revision(leader), leader,
            ledger_.info(node).told_by_load()};
  }
  return link.told_by_load ? &memos_[link.leader] : nullptr;
}

}  // namespace berth
