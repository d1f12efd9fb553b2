#ifndef BERTH_CORE_POLICY_POLICIES_H_
#define BERTH_CORE_POLICY_POLICIES_H_

#include <memory>

#include "core/fit/card_policy.h"
#include "core/model/request.h"
#include "core/model/settings.h"
#include "core/policy/best_sets.h"
#include "core/policy/lookahead/cost_model.h"
#include "core/policy/node_policy.h"

namespace berth {

// The two policies of one request.
struct Policies {
  std::unique_ptr<NodePolicy> node;
  std::unique_ptr<CardPolicy> card;
};

// The arguments must outlive the result.
Policies PoliciesFor(const Request& request, const Settings& settings, CostModel& cost_model,
                     BestSets& best_sets);

// Whether the request's results change with the cost model.
bool UsesCostModel(const Request& request);

}  // namespace berth

#endif  // BERTH_CORE_POLICY_POLICIES_H_
