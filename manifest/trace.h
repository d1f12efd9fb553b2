#ifndef BERTH_MANIFEST_TRACE_H_
#define BERTH_MANIFEST_TRACE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

// Traces of nodes and pods have the columns of Alibaba's openb trace (cluster-trace-gpu-v2023).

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
  bool is_movable = false;
};

struct TimedPod : TracePod {
  // How long it runs once placed.
  int64_t seconds = 0;
};

// The jobs of several queues share nodes of this many cards.
inline constexpr int kCardsPerNode = 8;

struct TraceQueue {
  std::string name;
  // How many it deserves. The cluster is the sum.
  int nodes = 0;
};

// A gang of pods with whole cards.
struct TraceJob {
  int cards() const { return pods * cards_per_pod; }
  int LeastNodes() const {
    const int per_node = kCardsPerNode / cards_per_pod;
    return (pods + per_node - 1) / per_node;
  }

  std::string name;
  // Its position among the queues.
  int queue = 0;
  // In seconds.
  int64_t submit_time = 0;
  int64_t duration = 0;
  int pods = 1;
  int cards_per_pod = 1;
};

// All give at least one row, and no name twice. An error names the file, line and column.
absl::StatusOr<std::vector<TraceNode>> ReadTraceNodes(const std::string& path);
absl::StatusOr<std::vector<TracePod>> ReadTracePods(const std::string& path);
absl::StatusOr<std::vector<TimedPod>> ReadTimedPods(const std::string& path);
absl::StatusOr<std::vector<TraceQueue>> ReadTraceQueues(const std::string& path);
// Each job fits the queues' nodes.
absl::StatusOr<std::vector<TraceJob>> ReadTraceJobs(const std::string& path,
                                                    const std::vector<TraceQueue>& queues);

}  // namespace berth

#endif  // BERTH_MANIFEST_TRACE_H_
