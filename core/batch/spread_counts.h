#ifndef BERTH_CORE_BATCH_SPREAD_COUNTS_H_
#define BERTH_CORE_BATCH_SPREAD_COUNTS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "core/batch/job.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"

namespace berth {

// Counts the members that one attempt has placed, by the domains of their spreads.
class SpreadCounts {
 public:
  // `ledger` and the members must outlive this.
  explicit SpreadCounts(const Ledger& ledger) : ledger_(ledger) {}

  void Add(const Member& member, NodeId node);

  // Lower is emptier. Nothing if a strict spread keeps the member off the node.
  std::optional<int64_t> At(const Member& member, NodeId node);

 private:
  struct Tally {
    const Spread* spread;
    // Unset for a node without the label, which the spread leaves alone.
    std::vector<std::optional<int32_t>> domain_by_node;
    std::vector<int64_t> members_by_domain;
  };

  Tally StartTally(const Spread& spread) const;
  // Positions in `tallies_`, valid until the next call.
  absl::Span<const size_t> TalliesOf(const Member& member);

  const Ledger& ledger_;
  std::vector<Tally> tallies_;
  // Cached, as one member is checked against many nodes in a row.
  const Member* last_member_ = nullptr;
  std::vector<size_t> last_tallies_;
};

}  // namespace berth

#endif  // BERTH_CORE_BATCH_SPREAD_COUNTS_H_
