#ifndef BERTH_CORE_POLICY_POLICIES_H_
#define BERTH_CORE_POLICY_POLICIES_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "core/fit/card_policy.h"
#include "core/model/request.h"
#include "core/model/settings.h"
#include "core/policy/best_sets.h"
#include "core/policy/lookahead/cost_model.h"
#include "core/policy/node_policy.h"

namespace berth {

// The policies of one request.
struct Policies {
  std::unique_ptr<NodePolicy> node;
  std::unique_ptr<CardPolicy> card;
  // Empty, or what to take off a node's score because other pods depend on that very node.
  std::function<int64_t(NodeId)> surcharge;
};

// The arguments must outlive the result.
Policies PoliciesFor(const Request& request, const Settings& settings, CostModel& cost_model,
                     BestSets& best_sets);

// The most by which a node can score higher for `request` than for `smaller`, which differs only in
// having less CPU and memory. Nothing if the request's policy knows no such limit.
std::optional<int64_t> MostGainOver(const Request& smaller, const Request& request);

// Whether the request's results change with the cost model.
bool UsesCostModel(const Request& request);

}  // namespace berth

#endif  // BERTH_CORE_POLICY_POLICIES_H_
