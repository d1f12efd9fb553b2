#ifndef BERTH_CORE_POLICY_LOOKAHEAD_LOOKAHEAD_H_
#define BERTH_CORE_POLICY_LOOKAHEAD_LOOKAHEAD_H_

#include <cstdint>

#include "core/fit/card_policy.h"
#include "core/model/request.h"
#include "core/policy/lookahead/cost_model.h"
#include "core/policy/node_policy.h"

namespace berth {

// Prefers the node whose cost rises least. The score is in billionths of a card saved.
class LookaheadNode final : public NodePolicy {
 public:
  LookaheadNode(CostModel& cost_model, const Request& request)
      : cost_model_(cost_model), request_(request) {}

  int64_t Score(const NodeInfo& info, const Assignment& assignment) const override;
  int64_t MostFreeCpuToBeat(int64_t score) const override;

 private:
  CostModel& cost_model_;
  const Request& request_;
};

// Prefers the card whose cost rises least.
class LookaheadCard final : public CardPolicy {
 public:
  explicit LookaheadCard(CostModel& cost_model) : cost_model_(cost_model) {}

  void Rank(const NodeInfo& info, const CardDemand& demand,
            absl::Span<Candidate> candidates) const override;

 private:
  CostModel& cost_model_;
};

}  // namespace berth

#endif  // BERTH_CORE_POLICY_LOOKAHEAD_LOOKAHEAD_H_
