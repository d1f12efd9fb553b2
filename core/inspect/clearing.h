#ifndef BERTH_CORE_INSPECT_CLEARING_H_
#define BERTH_CORE_INSPECT_CLEARING_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "core/batch/victim_search.h"
#include "core/ledger/allocation.h"
#include "core/ledger/node_info.h"
#include "core/model/pod.h"
#include "core/placement/node_filter.h"

namespace berth {

// Sets of pods, or of reservations, whose removal from one node would let a pod fit there.
struct Clearings {
  // The smallest first. No pod of a set is needless, so an empty one means that it fits already.
  std::vector<std::vector<Occupant>> sets;
  RemovalSearch::Result search;
};

struct ClearingLimits {
  size_t sets = 1;
  // Beyond those that the first set takes.
  int steps = 0;
};

// The node must admit the filter's pod. Unlike the search for victims, this one minds only how many
// pods go, and gives several answers, since the pods of the best may have nowhere to go.
Clearings FindClearings(const NodeFilter& filter, const NodeInfo& info,
                        absl::FunctionRef<bool(const Pod&)> may_go, ClearingLimits limits);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_CLEARING_H_
