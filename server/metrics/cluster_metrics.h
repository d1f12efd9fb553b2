#ifndef BERTH_SERVER_METRICS_CLUSTER_METRICS_H_
#define BERTH_SERVER_METRICS_CLUSTER_METRICS_H_

#include <prometheus/metric_family.h>

#include <cstddef>
#include <vector>

#include "berth/v1/inspector.pb.h"

namespace berth {

// Limits on the cardinality of the metrics. No label names a pod or a node.
inline constexpr size_t kMaxModelLabels = 50;
inline constexpr int kMaxQueueLabels = 200;
inline constexpr size_t kMaxLabelBytes = 253;

// The metrics of the cluster. Until the engine has a whole snapshot there are only `berth_ready`
// and `berth_leader`.
std::vector<prometheus::MetricFamily> ClusterMetrics(const v1::OverviewResponse& overview,
                                                     bool is_watched);

// The counters of usage. The engine bounds the number of rows.
std::vector<prometheus::MetricFamily> UsageMetrics(const std::vector<v1::UsageRow>& totals);

}  // namespace berth

#endif  // BERTH_SERVER_METRICS_CLUSTER_METRICS_H_
