#ifndef BERTH_SERVER_METRICS_CLUSTER_METRICS_H_
#define BERTH_SERVER_METRICS_CLUSTER_METRICS_H_

#include <prometheus/metric_family.h>

#include <cstddef>
#include <vector>

#include "berth/v1/inspector.pb.h"

namespace berth {

// Limits on the cardinality of the metrics. No label names a pod, node or namespace.
inline constexpr size_t kMaxModelLabels = 50;
inline constexpr int kMaxQueueLabels = 200;
inline constexpr size_t kMaxLabelBytes = 253;

// The metrics of the cluster. Until the engine has a whole snapshot there are only `berth_ready`
// and `berth_leader`.
std::vector<prometheus::MetricFamily> ClusterMetrics(const v1::OverviewResponse& overview,
                                                     bool is_watched);

}  // namespace berth

#endif  // BERTH_SERVER_METRICS_CLUSTER_METRICS_H_
