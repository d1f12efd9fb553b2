#ifndef BERTH_CORE_POLICY_LINKS_H_
#define BERTH_CORE_POLICY_LINKS_H_

#include <memory>
#include <utility>

#include "core/fit/card_policy.h"
#include "core/policy/best_sets.h"
#include "core/policy/node_policy.h"

namespace berth {

// Ranks cards by their links. A container of several cards gets the best-linked set. A container of
// one gets the idle card that matters least to well-linked sets, unless the policy `then` prefers a
// card in use. `then` also breaks ties.
//
// Under HAMi's `topology-aware`, a container of one card gets the least linked of all suitable
// cards.
class LinkedCards final : public CardPolicy {
 public:
  LinkedCards(const Request& request, BestSets& sets, std::unique_ptr<CardPolicy> then)
      : request_(request), sets_(sets), then_(std::move(then)) {}

  void Rank(const NodeInfo& info, const CardDemand& demand,
            absl::Span<Candidate> candidates) const override;
  bool ReadsBeyondLoad() const override { return then_->ReadsBeyondLoad(); }

 private:
  const Request& request_;
  BestSets& sets_;
  std::unique_ptr<CardPolicy> then_;
};

// Adds to the score of `base` for the links that the pod would get. Under lookahead, it also takes
// a little off for the well-linked sets that the pod would break.
class LinkedNodes final : public NodePolicy {
 public:
  LinkedNodes(const Request& request, std::unique_ptr<NodePolicy> base)
      : request_(request), base_(std::move(base)) {}

  int64_t Score(const NodeInfo& info, const Assignment& assignment) const override;
  bool ReadsBeyondLoad() const override { return base_->ReadsBeyondLoad(); }

 private:
  const Request& request_;
  std::unique_ptr<NodePolicy> base_;
};

}  // namespace berth

#endif  // BERTH_CORE_POLICY_LINKS_H_
