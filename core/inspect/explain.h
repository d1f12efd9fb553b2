#ifndef BERTH_CORE_INSPECT_EXPLAIN_H_
#define BERTH_CORE_INSPECT_EXPLAIN_H_

#include <optional>

#include "absl/time/time.h"
#include "berth/v1/inspector.pb.h"
#include "berth/v1/snapshot.pb.h"
#include "core/cluster/cluster.h"

namespace berth {

// `past` is the latest eviction of a pod of that name, or null. Both give nothing if the pod is
// neither known nor that one.

// Goes by the engine's own rounds, and changes no decision.
std::optional<v1::ExplainResponse> ExplainPod(const v1::PodRef& ref, Cluster& cluster,
                                              const v1::PastEviction* past, absl::Time now);

// For an engine that runs no rounds. If the pod does not start in one, the answer is of `copy` once
// the pods that do have taken their room.
std::optional<v1::ExplainResponse> ExplainPodAfterRound(const v1::PodRef& ref, Cluster& copy,
                                                        const v1::PastEviction* past,
                                                        absl::Time now);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_EXPLAIN_H_
