#ifndef BERTH_CORE_BATCH_VICTIM_SEARCH_H_
#define BERTH_CORE_BATCH_VICTIM_SEARCH_H_

#include <optional>
#include <vector>

#include "core/batch/casualties.h"
#include "core/batch/context.h"
#include "core/batch/job.h"

namespace berth {

// How many sets of victims are tried for one pod on one node. Past it, the cheapest so far stands,
// and no pod of that set is needless.
inline constexpr int kMaxVictimSteps = 2048;

struct VictimSet {
  // All on the one node.
  std::vector<Holder> chosen;
  EvictionCost cost;
};

// The cheapest pods whose eviction lets `pod` fit on `node`, which must admit it. The search ends
// early at a set that costs `least`. It changes nothing.
std::optional<VictimSet> CheapestVictims(const Context& context, Casualties& casualties,
                                         const Claimant& claimant, const Pod& pod, NodeId node,
                                         EvictionCost least);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_VICTIM_SEARCH_H_
