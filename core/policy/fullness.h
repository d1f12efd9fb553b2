#ifndef BERTH_CORE_POLICY_FULLNESS_H_
#define BERTH_CORE_POLICY_FULLNESS_H_

#include <cstdint>

#include "core/fit/card_policy.h"
#include "core/model/policy_choice.h"
#include "core/model/request.h"
#include "core/policy/node_policy.h"

namespace berth {

// HAMi's binpack and spread for nodes: the sum of the used fractions of slots, cores and memory
// over all cards, before the pod. A pod without cards, which HAMi does not place, goes by the
// fractions of CPU and memory.
class NodeFullness final : public NodePolicy {
 public:
  explicit NodeFullness(bool fullest_first) : sign_(fullest_first ? 1 : -1) {}

  int64_t Score(const NodeInfo& info, const Assignment& assignment) const override;

 private:
  int sign_;
};

// HAMi's binpack, spread and numa for cards: the same sum for one card, weighted and with the
// container on it. Ties go to the last card, as in HAMi.
class CardFullness final : public CardPolicy {
 public:
  explicit CardFullness(const Request& request) : request_(request) {}

  void Rank(const NodeInfo& info, const CardDemand& demand,
            absl::Span<Candidate> candidates) const override;

 private:
  const Request& request_;
};

}  // namespace berth

#endif  // BERTH_CORE_POLICY_FULLNESS_H_
