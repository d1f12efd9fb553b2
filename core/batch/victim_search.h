#ifndef BERTH_CORE_BATCH_VICTIM_SEARCH_H_
#define BERTH_CORE_BATCH_VICTIM_SEARCH_H_

#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "core/batch/cycle_context.h"
#include "core/batch/job.h"
#include "core/batch/preemption_state.h"
#include "core/ledger/allocation.h"
#include "core/ledger/node_info.h"
#include "core/placement/node_filter.h"

namespace berth {

// Searches for sets of pods whose removal from one node lets another pod fit. It takes every
// candidate off a copy of the node, and then puts back all that it can, in order. Backtracking
// gives further sets, each before its supersets.
struct RemovalSearch {
  // Rising positions in `candidates`.
  using Set = absl::Span<const size_t>;

  const NodeFilter& filter;
  // In the order in which to let them stay. Those of other nodes have devices that this one
  // reaches.
  absl::Span<const Allocation* const> candidates;
  // The limit on steps after the first set is found.
  int max_steps = 0;
  // Whether a set that starts with these is worth looking for.
  absl::FunctionRef<bool(Set)> may_remove;
  // Returns whether to stop.
  absl::FunctionRef<bool(Set)> found;

  struct Result {
    int steps = 0;
    bool ran_out_of_steps = false;
  };

  // The node must admit the filter's pod.
  Result Run(const NodeInfo& info) const;
};

// How many sets of victims are tried for one pod on one node. After that the cheapest so far is
// used, and it has no unnecessary victim.
inline constexpr int kMaxVictimSteps = 2048;

struct VictimSet {
  std::vector<AssignedPod> chosen;
  EvictionCost cost;
  // Where they make room.
  NodeId node = 0;
};

// The cheapest pods whose eviction lets the filter's pod fit on the node, which must admit it. The
// search ends early at a set that costs `least`. It changes nothing. With `elsewhere`, pods on
// other nodes may go too, for the devices that this one reaches.
std::optional<VictimSet> CheapestVictims(const CycleContext& context, PreemptionState& preemption,
                                         const Preemptor& preemptor, const NodeFilter& filter,
                                         const NodeInfo& info, EvictionCost least,
                                         bool elsewhere = false);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_VICTIM_SEARCH_H_
