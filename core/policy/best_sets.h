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

// Finds the best-connected set of cards on a node, and remembers it for all nodes built alike.
class BestSets {
 public:
  // The sets are of positions.
  struct Question {
    CardSet among = 0;
    // The cards that later pods could take whole.
    CardSet idle = 0;
    int count = 0;
    // May be null.
    const Wiring* wiring = nullptr;
  };

  // The links within the set, and then the wiring's worth and the links of the idle cards left.
  using Merit = std::tuple<int64_t, int, int64_t>;

  struct Answer {
    Merit merit = {-1, 0, 0};
    // Some sets of that merit. A twin that is as idle may stand in for any member.
    absl::InlinedVector<CardSet, 4> sets;
  };

  // Valid until the next call. `interconnect` must have links.
  const Answer& Find(const Interned<Interconnect>& interconnect, const Question& question);

 private:
  absl::flat_hash_map<std::tuple<const Interconnect*, CardSet, CardSet, int, const Wiring*>, Answer>
      answers_;
  // Keeps those addresses from being used again.
  absl::flat_hash_map<const Interconnect*, Interned<Interconnect>> interconnects_;
};

// The indexes of the devices at `positions`, which must be wired.
CardSet IndexesAt(const Interconnect& interconnect, CardSet positions);

}  // namespace berth

#endif  // BERTH_CORE_POLICY_BEST_SETS_H_
