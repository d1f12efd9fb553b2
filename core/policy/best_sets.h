#ifndef BERTH_CORE_POLICY_BEST_SETS_H_
#define BERTH_CORE_POLICY_BEST_SETS_H_

#include <cstdint>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "core/model/interconnect.h"
#include "core/model/interned.h"
#include "core/model/wiring.h"

namespace berth {

// Finds the best-connected set of cards on a node, and remembers it for all nodes with the same
// interconnect.
class BestSets {
 public:
  // Asks for `count` of the cards in `among`. The sets are of positions on the node.
  struct Query {
    CardSet among = 0;
    // The cards that later pods could take whole.
    CardSet idle = 0;
    int count = 0;
    // May be null.
    const Wiring* wiring = nullptr;
  };

  // Compared in order: the links within the set, the wiring's rating of the idle cards that are
  // left, and the links among those.
  using Merit = std::tuple<int64_t, int, int64_t>;

  struct Result {
    Merit merit = {-1, 0, 0};
    // Some of the sets that have that merit. Any member can be swapped for a twin, if both are idle
    // or both in use.
    absl::InlinedVector<CardSet, 4> sets;
  };

  // Valid until the next call. `interconnect` must have links.
  const Result& Find(const Interned<Interconnect>& interconnect, const Query& query);

 private:
  absl::flat_hash_map<std::tuple<const Interconnect*, CardSet, CardSet, int, const Wiring*>, Result>
      results_;
  // Keeps the interconnects alive, so that no other can get an address that is used as a key above.
  absl::flat_hash_map<const Interconnect*, Interned<Interconnect>> interconnects_;
};

// The indexes of the devices at `positions`, which must be wired.
CardSet IndexesAt(const Interconnect& interconnect, CardSet positions);

}  // namespace berth

#endif  // BERTH_CORE_POLICY_BEST_SETS_H_
