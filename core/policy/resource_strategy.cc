#include "core/policy/resource_strategy.h"

#include "core/ledger/usage.h"

namespace berth {

int64_t ResourceStrategy::Score(const NodeInfo& info, const Assignment& assignment) const {
  constexpr double kUnitsPerWeight = 100 * 1000;
  return ToScore(kUnitsPerWeight * (settings_.weight * Fit(info.load(), assignment) +
                                    settings_.scarcity_weight * Avoidance(info.load())));
}

double ResourceStrategy::Fit(const NodeLoad& load, const Assignment& assignment) const {
  double sum = 0;
  double weights = 0;
  for (const StrategyTerm& term : request_.node_policy.terms) {
    weights += term.weight;
    const Resource& resource = *term.resource;
    Usage usage = UsageOf(load, resource);
    if (usage.total == 0) continue;
    if (IsMeasuredOnCards(resource)) {
      for (const auto& [position, share] : assignment.charges) {
        const DeviceLoad& device = load.devices[position];
        usage.used += MeasureShare(resource, *device.kind, device.used() + share) -
                      MeasureShare(resource, *device.kind, device.used());
      }
    } else {
      usage.used += request_.launch.Get(resource);
    }
    const double full = usage.used / usage.total;
    sum += term.weight * (term.most_allocated ? full : 1 - full);
  }
  return weights > 0 ? sum / weights : 0;
}

double ResourceStrategy::Avoidance(const NodeLoad& load) const {
  double lacking = 0;
  double weights = 0;
  for (const auto& [resource, weight] : settings_.scarce) {
    weights += weight;
    if (UsageOf(load, *resource).total == 0) lacking += weight;
  }
  return weights > 0 ? lacking / weights : 0;
}

}  // namespace berth
