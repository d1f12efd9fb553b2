#ifndef BERTH_BENCH_PLACEMENT_WORKLOAD_H_
#define BERTH_BENCH_PLACEMENT_WORKLOAD_H_

#include <string>
#include <string_view>
#include <vector>

#include "manifest/trace.h"

namespace berth {

// Nodes of 8 cards, in a few sizes and models, with as much CPU and memory per card as in the openb
// trace.
std::vector<TraceNode> MakeFleet(int nodes);

// The file of the openb trace with this name, such as "pod_list_default", in the folder that
// $BERTH_TRACES names. Empty if that is unset.
std::string TraceFile(std::string_view name);

// The pods of the default trace, or without it a made-up mix of about 150 shapes. With them come
// enough small CPU pods that a node of 8 cards has 20 pods when it is 90% full.
const std::vector<TracePod>& BenchmarkMix();

}  // namespace berth

#endif  // BERTH_BENCH_PLACEMENT_WORKLOAD_H_
