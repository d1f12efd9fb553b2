#ifndef BERTH_CORE_POLICY_RESOURCE_STRATEGY_H_
#define BERTH_CORE_POLICY_RESOURCE_STRATEGY_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "core/model/request.h"
#include "core/model/settings.h"
#include "core/policy/node_policy.h"

namespace berth {

// Volcano's resource-strategy-fit with its scarce resource avoidance, in thousandths of its score.
class ResourceStrategy final : public NodePolicy {
 public:
  ResourceStrategy(const StrategySettings& settings, const Request& request)
      : settings_(settings), request_(request) {}

  int64_t Score(const NodeInfo& info, const Assignment& assignment) const override;

 private:
  double Fit(const NodeLoad& load, const Assignment& assignment) const;
  double Avoidance(const NodeLoad& load) const;

  const StrategySettings& settings_;
  const Request& request_;
};

}  // namespace berth

#endif  // BERTH_CORE_POLICY_RESOURCE_STRATEGY_H_
