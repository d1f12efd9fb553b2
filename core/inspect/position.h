#ifndef BERTH_CORE_INSPECT_POSITION_H_
#define BERTH_CORE_INSPECT_POSITION_H_

#include "berth/v1/inspector.pb.h"
#include "core/cluster/cluster.h"

namespace berth {

// Rates the node of a pod that holds room against every other, as if the pod were placed again now.
// Sets `reason`, `obstacles`, `fitting_nodes` and `position`, and changes nothing.
void ExplainPosition(const KnownPod& known, const Cluster& cluster, v1::ExplainResponse& out);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_POSITION_H_
