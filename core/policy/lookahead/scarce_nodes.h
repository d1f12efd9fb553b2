#ifndef BERTH_CORE_POLICY_LOOKAHEAD_SCARCE_NODES_H_
#define BERTH_CORE_POLICY_LOOKAHEAD_SCARCE_NODES_H_

#include <vector>

#include "absl/types/span.h"
#include "core/ledger/ledger.h"
#include "core/ledger/volume_ledger.h"
#include "core/model/node.h"
#include "core/model/pod.h"
#include "core/model/request.h"
#include "core/policy/lookahead/workload_histogram.h"

namespace berth {

// A pod's reach is the nodes that it could take if they were empty. It is written as a request with
// only a node affinity and tolerations, from the pod's own and from the nodes of its volumes.
Request ReachOf(const Pod& pod, const VolumeLedger& volumes);

// About how many cards the request takes, whatever their kind.
double CardsTaken(const Request& request);

// What it is worth, in cards, to keep one card free on the nodes of a reach.
struct ReachPrice {
  Shape reach;
  double per_card = 0;
};

// Weighs each reach's part of the demand for cards against its part of the free cards. A reach that
// has all the free cards gets no price.
std::vector<ReachPrice> PriceReaches(const WorkloadHistogram& reaches, const Ledger& ledger);

// The price of a card on this node.
double PriceOn(const Node& node, absl::Span<const ReachPrice> prices);

}  // namespace berth

#endif  // BERTH_CORE_POLICY_LOOKAHEAD_SCARCE_NODES_H_
