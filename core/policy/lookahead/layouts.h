#ifndef BERTH_CORE_POLICY_LOOKAHEAD_LAYOUTS_H_
#define BERTH_CORE_POLICY_LOOKAHEAD_LAYOUTS_H_

#include <vector>

#include "absl/types/span.h"
#include "core/model/device.h"

namespace berth {

// The fragmentation of a card that is cut at fixed places. For each set of free slices, it gives
// the part of the card that the expected instances could not use, because the slices are too few or
// in the wrong places.
//
// `demand` has the share of each instance expected, and how often it comes.
std::vector<float> WasteByLayout(const DeviceKind& kind,
                                 absl::Span<const std::pair<Share, double>> demand);

}  // namespace berth

#endif  // BERTH_CORE_POLICY_LOOKAHEAD_LAYOUTS_H_
