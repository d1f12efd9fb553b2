#include "core/placement/evaluator.h"

#include <algorithm>
#include <utility>

#include "core/fit/quota_rules.h"

namespace berth {

Evaluator::Evaluator(const Settings& settings, const Ledger& ledger, const Pod& pod,
                     Policies policies)
    : ledger_(ledger),
      pod_(pod),
      least_(LeastHeadroom(*pod.request)),
      takes_any_node_(TakesAnyNode(*pod.request)),
      quota_left_(BindingQuota(pod, ledger)),
      policies_(std::move(policies)),
      node_policy_reads_beyond_load_(policies_.node->ReadsBeyondLoad()),
      fitter_(settings, pod, quota_left_, *policies_.card) {}

std::optional<int64_t> Evaluator::Score(NodeId node) {
  const NodeInfo& info = ledger_.info(node);
  const Assignment* assignment = fitter_.Fit(info, nullptr);
  if (assignment == nullptr) return std::nullopt;
  return std::clamp(policies_.node->Score(info, *assignment), -kMaxScore, kMaxScore);
}

const Assignment* Evaluator::Assign(NodeId node, Obstacles* obstacles) {
  const NodeInfo& info = ledger_.info(node);
  return NodeAdmits(*pod_.request, info, obstacles) ? fitter_.Fit(info, obstacles) : nullptr;
}

}  // namespace berth
