#ifndef BERTH_CORE_POLICY_INTERFERENCE_H_
#define BERTH_CORE_POLICY_INTERFERENCE_H_

#include <memory>
#include <utility>

#include "core/fit/card_policy.h"
#include "core/policy/node_policy.h"

namespace berth {

// Puts a foreground container where it interferes with the fewest others: beside few foreground
// pods, then few background ones, and last on a card that has only background pods.
class LeastInterferenceCards final : public CardPolicy {
 public:
  explicit LeastInterferenceCards(std::unique_ptr<CardPolicy> for_others)
      : for_others_(std::move(for_others)) {}

  void Rank(const NodeInfo& info, const CardDemand& demand,
            absl::Span<Candidate> candidates) const override;
  bool ReadsBeyondLoad() const override { return true; }

 private:
  std::unique_ptr<CardPolicy> for_others_;
};

// Applies the same order to nodes. `tie_break` decides between nodes that are equal by it.
class LeastInterferenceNodes final : public NodePolicy {
 public:
  explicit LeastInterferenceNodes(std::unique_ptr<NodePolicy> tie_break)
      : tie_break_(std::move(tie_break)) {}

  int64_t Score(const NodeInfo& info, const Assignment& assignment) const override;
  bool ReadsBeyondLoad() const override { return true; }

 private:
  std::unique_ptr<NodePolicy> tie_break_;
};

}  // namespace berth

#endif  // BERTH_CORE_POLICY_INTERFERENCE_H_
