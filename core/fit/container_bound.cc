#include "core/fit/container_bound.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <numeric>

#include "absl/container/inlined_vector.h"

namespace berth {
namespace {

using Amounts = absl::InlinedVector<int64_t, 16>;

// The sums of the smallest one, the smallest two, and so on.
Amounts LeastSums(absl::Span<const CardDemand> demands, int32_t CardDemand::* amount) {
  Amounts sums;
  for (const CardDemand& demand : demands) {
    if (demand.role != ContainerRole::kInit)
      sums.insert(sums.end(), demand.count, int64_t{demand.*amount});
  }
  std::ranges::sort(sums);
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  return sums;
}

int64_t MostThatFit(const Amounts& least_sums, int64_t free) {
  return std::ranges::upper_bound(least_sums, free) - least_sums.begin();
}

}  // namespace

bool MayFitAllContainers(absl::Span<const CardDemand> demands, const NodeLoad& load) {
  const Amounts memory = LeastSums(demands, &CardDemand::memory_mib);
  const Amounts cores = LeastSums(demands, &CardDemand::cores);
  int64_t device_shares = 0;
  for (const DeviceLoad& device : load.devices) {
    if (!device.open()) continue;
    if (!device.kind->ChargesAsAsked()) {
      device_shares += device.free.slots;
      continue;
    }
    device_shares +=
        std::min({int64_t{device.free.slots}, MostThatFit(memory, device.free.memory_mib),
                  MostThatFit(cores, device.free.cores)});
  }
  return device_shares >= std::ssize(memory);
}

}  // namespace berth
