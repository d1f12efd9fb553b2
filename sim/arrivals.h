#ifndef BERTH_SIM_ARRIVALS_H_
#define BERTH_SIM_ARRIVALS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "manifest/trace.h"

namespace berth {

// Shuffles `pods`, then drops some or adds random copies until they just reach `demand_gpu_milli`.
// This is the method of Weng et al., "Beware of Fragmentation", USENIX ATC 2023. Copies get names
// of their own. A seed gives the same arrivals on every platform.
absl::StatusOr<std::vector<TracePod>> DrawArrivals(const std::vector<TracePod>& pods,
                                                   int64_t demand_gpu_milli, uint64_t seed);

}  // namespace berth

#endif  // BERTH_SIM_ARRIVALS_H_
