#ifndef BERTH_CORE_INSPECT_EXPLAIN_H_
#define BERTH_CORE_INSPECT_EXPLAIN_H_

#include <cstdint>
#include <optional>
#include <string>

#include "berth/v1/inspector.pb.h"
#include "berth/v1/refusal.pb.h"
#include "core/cache/pod_table.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/model/pod.h"
#include "core/model/quota.h"
#include "core/model/settings.h"
#include "core/queue/cluster.h"

namespace berth {

// The parts of `ExplainPod`.

// Rates the node of an assigned pod against every other, as if the pod were placed again now. Sets
// `reason`, `obstacles`, `fitting_nodes` and `position`.
void ExplainPosition(const CachedPod& cached, Cluster& copy, v1::ExplainResponse& out);

// Tries a pending pod on every node, ignoring its own reservations. Sets `fitting_nodes`, and if
// that is 0, `near_misses` and `remedies`. Returns why the other nodes refuse it.
v1::Refusal ExplainShortage(const Pod& pod, Cluster& copy, v1::ExplainResponse& out);

// Changes to a pod, or to its obstacles, after which it fits on one node.
struct Relaxation {
  std::string text;
  // About 1 for each change, and less for a small cut.
  double size = 0;
  // The same for relaxations that differ only in their amounts.
  uint64_t kind = 0;
};

// Removes one obstacle after another, and checks the fit after each. Returns nothing if three
// changes are not enough, or none is needed.
std::optional<Relaxation> Relax(const Pod& pod, const Quota& quota_left, const NodeInfo& info,
                                const Ledger& ledger, const Settings& settings);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_EXPLAIN_H_
