#ifndef BERTH_CORE_QUEUE_DEFRAG_CLEARING_H_
#define BERTH_CORE_QUEUE_DEFRAG_CLEARING_H_

#include <string>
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
  // Smallest first. Each set is minimal, so an empty one means that the pod fits already.
  std::vector<std::vector<Occupant>> sets;
  RemovalSearch::Result search;
};

struct ClearingLimits {
  size_t sets = 1;
  // The limit on steps after the first set is found.
  int steps = 0;
};

// The node must admit the filter's pod. Unlike the search for victims, this counts only how many
// pods go. It returns several sets, as the pods of the best one may fit nowhere else.
Clearings FindClearings(const NodeFilter& filter, const NodeInfo& info,
                        absl::FunctionRef<bool(const Pod&)> may_go, ClearingLimits limits);

// The keys of some claims that have no pod, and without which the filter's pod would fit the node.
std::vector<std::string> FindClaimsToDelete(const NodeFilter& filter, const NodeInfo& info,
                                            const Ledger& ledger);

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_DEFRAG_CLEARING_H_
