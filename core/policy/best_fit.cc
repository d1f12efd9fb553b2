#include "core/policy/best_fit.h"

namespace berth {
namespace {

// The FGD paper's best-fit weighs 8 cards against 128 cores.
constexpr double kCpuMillisPerCard = 16'000;

double FractionLeft(const DeviceKind& kind, const Share& free) {
  return 1 - kind.FractionTaken(kind.capacity - free);
}

}  // namespace

int64_t BestFitNode::Score(const NodeInfo& info, const Assignment& assignment) const {
  const NodeLoad& load = info.load();
  // The pod's CPU is the same everywhere, so it need not be taken off.
  double cards_left = load.free_cpu_millis() / kCpuMillisPerCard;
  for (const DeviceLoad& device : load.devices) {
    if (device.open()) cards_left += FractionLeft(*device.kind, device.free);
  }
  for (const auto& [position, share] : assignment.charges) {
    const DeviceLoad& device = load.devices[position];
    cards_left -=
        FractionLeft(*device.kind, device.free) - FractionLeft(*device.kind, device.free - share);
  }
  return ToScore(-cards_left * kUnitsPerCard);
}

void BestFitCard::Rank(const NodeInfo& info, const CardDemand& /*demand*/,
                       absl::Span<Candidate> candidates) const {
  for (Candidate& candidate : candidates) {
    const DeviceKind& kind = *info.load().devices[candidate.device].kind;
    candidate.rank = ToScore(-FractionLeft(kind, candidate.free - candidate.share) * kUnitsPerCard);
  }
}

}  // namespace berth
