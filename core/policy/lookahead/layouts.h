#ifndef BERTH_CORE_POLICY_LOOKAHEAD_LAYOUTS_H_
#define BERTH_CORE_POLICY_LOOKAHEAD_LAYOUTS_H_

#include <vector>

#include "absl/types/span.h"
#include "core/model/device.h"

namespace berth {

// For a card that is cut at fixed places, and for each set of free slices: the part of a card that
// the instances expected could not use, as too little is left or it lies wrongly.
//
// `demand` has the share of each instance expected, and how often it comes.
std::vector<float> WasteByLayout(const DeviceKind& kind,
                                 absl::Span<const std::pair<Share, double>> demand);

}  // namespace berth

#endif  // BERTH_CORE_POLICY_LOOKAHEAD_LAYOUTS_H_
