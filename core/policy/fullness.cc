#include "core/policy/fullness.h"

#include <algorithm>
#include <cmath>

#include "core/model/device.h"

namespace berth {
namespace {

using Order = CardPolicyChoice::Order;
using NumaKey = CardPolicyChoice::NumaKey;

constexpr int64_t kFull = 100'000'000;

double Fraction(double part, double whole) { return whole > 0 ? std::min(part / whole, 1.0) : 0; }

// From 0 to kFull.
int64_t Fullness(const Share& used, const Share& capacity, const CardPolicyChoice& weights) {
  const double sum = weights.slot_weight * Fraction(used.slots, capacity.slots) +
                     weights.core_weight * Fraction(used.cores, capacity.cores) +
                     weights.memory_weight * Fraction(used.memory_mib, capacity.memory_mib);
  const double total = 1.0 * weights.slot_weight + weights.core_weight + weights.memory_weight;
  return std::llround(kFull * sum / total);
}

}  // namespace

int64_t NodeFullness::Score(const NodeInfo& info, const Assignment& assignment) const {
  const NodeLoad& load = info.load();
  if (assignment.charges.empty()) {
    const double sum = Fraction(load.used.cpu_millis, load.allocatable.cpu_millis) +
                       Fraction(load.used.memory_bytes, load.allocatable.memory_bytes);
    return sign_ * std::llround(kFull * sum / 2);
  }
  Share used;
  Share capacity;
  for (const DeviceLoad& device : load.devices) {
    used += device.used();
    capacity += device.kind->capacity;
  }
  return sign_ * Fullness(used, capacity, {});
}

void CardFullness::Rank(const NodeInfo& info, const CardDemand& demand,
                        absl::Span<Candidate> candidates) const {
  const CardPolicyChoice& choice = request_.card_policy;
  const CardFilter* filter = request_.FilterFor(demand.vendor);
  const bool numa_bind = filter != nullptr && filter->numa_bind;
  // Under numa-bind, HAMi's lone `binpack` starts from the lowest NUMA node, and all else from the
  // highest.
  const bool lowest_numa_first =
      numa_bind && choice.order == Order::kBinpack && choice.numa_key == NumaKey::kTieBreak;
  const NumaKey numa_key = numa_bind ? NumaKey::kFirst : choice.numa_key;

  for (Candidate& candidate : candidates) {
    const DeviceLoad& device = info.load().devices[candidate.device];
    const Share& capacity = device.kind->capacity;
    int64_t score = Fullness(capacity - candidate.free + candidate.share, capacity, choice);
    if (choice.order == Order::kSpread) score = kFull - score;
    if (choice.order == Order::kNuma) score = 0;
    int64_t numa = lowest_numa_first ? kMaxNumaNode - device.numa : device.numa;
    if (numa_key == NumaKey::kUnused) numa = 0;
    const int64_t key = numa_key == NumaKey::kFirst ? numa * (kFull + 1) + score
                                                    : score * (kMaxNumaNode + 1) + numa;
    candidate.rank = key * kMaxDevicesPerNode + candidate.device;
  }
}

}  // namespace berth
