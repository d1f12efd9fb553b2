#ifndef BERTH_MANIFEST_TRACE_H_
#define BERTH_MANIFEST_TRACE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

// Traces have the columns of Alibaba's openb trace (cluster-trace-gpu-v2023).

namespace berth {

inline constexpr int kMilliPerCard = 1000;

struct TraceNode {
  std::string name;
  int64_t cpu_milli = 0;
  int64_t memory_mib = 0;
  int cards = 0;
  std::string model;
};

struct TracePod {
  int64_t total_gpu_milli() const { return int64_t{cards} * milli_per_card; }

  std::string name;
  int64_t cpu_milli = 0;
  int64_t memory_mib = 0;
  int cards = 0;
  int milli_per_card = 0;
  // Empty allows every model.
  std::vector<std::string> models;
};

struct TimedPod : TracePod {
  // How long it runs once placed.
  int64_t seconds = 0;
};

// All give at least one row, and no name twice. An error names the file, line and column.
absl::StatusOr<std::vector<TraceNode>> ReadTraceNodes(const std::string& path);
absl::StatusOr<std::vector<TracePod>> ReadTracePods(const std::string& path);
absl::StatusOr<std::vector<TimedPod>> ReadTimedPods(const std::string& path);

}  // namespace berth

#endif  // BERTH_MANIFEST_TRACE_H_
