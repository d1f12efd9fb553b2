#ifndef BERTH_CORE_INSPECT_OVERVIEW_H_
#define BERTH_CORE_INSPECT_OVERVIEW_H_

#include "absl/time/time.h"
#include "berth/v1/inspector.pb.h"
#include "berth/v1/plan.pb.h"
#include "core/cluster/cluster.h"
#include "core/inspect/eviction_log.h"
#include "core/inspect/guard.h"
#include "core/inspect/wait_reasons.h"

namespace berth {

// The parts of a live engine that an overview reads, each only under `guard`.
struct Overlook {
  const Guard& guard;
  Cluster& cluster;
  const EvictionLog& evictions;
  WaitReasons& reasons;
};

// `round` may be null. If not, it gives the reasons of the pods that it has.
v1::OverviewResponse MakeOverview(const v1::OverviewRequest& request, const Overlook& engine,
                                  const v1::Plan* round, absl::Time now);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_OVERVIEW_H_
