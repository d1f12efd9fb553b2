#ifndef BERTH_SIM_TRACE_OBJECTS_H_
#define BERTH_SIM_TRACE_OBJECTS_H_

#include <string_view>

#include "berth/v1/kubernetes.pb.h"
#include "manifest/trace.h"

namespace berth {

inline constexpr std::string_view kCardCountResource = "nvidia.com/gpu";

// A node as HAMi registers it. A card has 1000 MiB, so that a MiB stands for a thousandth of it,
// and neither card nor node limits the number of pods.
v1::Node MakeNode(const TraceNode& row);

// A pending pod in the default namespace.
v1::Pod MakePod(const TracePod& row);

// Whether the engine takes a node's `model` for one that the pod allows.
bool AllowsModel(const TracePod& row, std::string_view model);

// The index on its node of a card that `MakeNode` named.
int CardIndex(std::string_view card_id);

}  // namespace berth

#endif  // BERTH_SIM_TRACE_OBJECTS_H_
