#ifndef BERTH_BENCH_PLACEMENT_WORKLOAD_H_
#define BERTH_BENCH_PLACEMENT_WORKLOAD_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/files/trace.h"

namespace berth {

// Nodes of 8 cards, in a few sizes and models, with as much CPU and memory per card as in the openb
// trace.
std::vector<TraceNode> MakeFleet(int nodes);

// The pods of the trace at `path`. If that is empty, a made-up mix of about 150 shapes: CPU-only
// pods, shares of a card, whole cards and several cards.
absl::StatusOr<std::vector<TracePod>> LoadMix(const std::string& path);

}  // namespace berth

#endif  // BERTH_BENCH_PLACEMENT_WORKLOAD_H_
