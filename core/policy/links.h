#ifndef BERTH_CORE_POLICY_LINKS_H_
#define BERTH_CORE_POLICY_LINKS_H_

#include <memory>
#include <utility>

#include "core/fit/card_policy.h"

namespace berth {

// HAMi's `topology-aware`. Several cards are the set with the best links among them. One card is
// the one least linked to the others, which spares the good sets.
class LinkedCards final : public CardPolicy {
 public:
  explicit LinkedCards(std::unique_ptr<CardPolicy> tie_break) : tie_break_(std::move(tie_break)) {}

  void Rank(const NodeBooks& books, const CardDemand& demand,
            absl::Span<Candidate> candidates) const override;
  bool ReadsBeyondLoad() const override { return true; }

 private:
  std::unique_ptr<CardPolicy> tie_break_;
};

}  // namespace berth

#endif  // BERTH_CORE_POLICY_LINKS_H_
