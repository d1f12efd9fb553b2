#ifndef BERTH_CORE_POLICY_BEST_FIT_H_
#define BERTH_CORE_POLICY_BEST_FIT_H_

#include <cstdint>

#include "core/fit/card_policy.h"
#include "core/model/request.h"
#include "core/policy/node_policy.h"

namespace berth {

// The baseline of the packing literature: the node with the least CPU and GPU left over.
class BestFitNode final : public NodePolicy {
 public:
  int64_t Score(const NodeInfo& info, const Assignment& assignment) const override;
};

// The card with the least left over.
class BestFitCard final : public CardPolicy {
 public:
  void Rank(const NodeInfo& info, const CardDemand& demand,
            absl::Span<Candidate> candidates) const override;
};

}  // namespace berth

#endif  // BERTH_CORE_POLICY_BEST_FIT_H_
