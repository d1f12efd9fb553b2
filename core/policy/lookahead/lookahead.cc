#include "core/policy/lookahead/lookahead.h"

#include <algorithm>

namespace berth {

int64_t LookaheadNode::Score(const NodeInfo& info, const Assignment& assignment) const {
  return ToScore(-kUnitsPerCard * cost_model_.NodeCostRise(info, request_.launch, assignment));
}

int64_t LookaheadNode::MostFreeCpuToBeat(int64_t score) const {
  if (!request_.cards.empty()) return kUnlimited;
  // One unit more allows for rounding.
  const double left = CostModel::MostCpuLeftWithin((1.0 - score) / kUnitsPerCard);
  return request_.launch.cpu_millis + static_cast<int64_t>(std::min<double>(left + 1, kUnlimited));
}

void LookaheadCard::Rank(const NodeInfo& info, const CardDemand& /*demand*/,
                         absl::Span<Candidate> candidates) const {
  const std::vector<DeviceLoad>& devices = info.load().devices;
  const Candidate* previous = nullptr;
  for (Candidate& candidate : candidates) {
    // Idle cards come in runs.
    const bool repeats = previous != nullptr && previous->free == candidate.free &&
                         devices[previous->device].kind == devices[candidate.device].kind;
    candidate.rank =
        repeats
            ? previous->rank
            : ToScore(-kUnitsPerCard * cost_model_.CardCostRise(info, candidate.device,
                                                                candidate.free, candidate.share));
    previous = &candidate;
  }
}

}  // namespace berth
