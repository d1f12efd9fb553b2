#include "core/placement/evaluator.h"

#include <algorithm>
#include <utility>

#include "core/fit/assignment.h"
#include "core/policy/node_policy.h"

namespace berth {

Evaluator::Evaluator(const Settings& settings, const Ledger& ledger, const Pod& pod,
                     Policies policies)
    : ledger_(ledger),
      least_(LeastHeadroom(*pod.request)),
      takes_any_node_(TakesAnyNode(*pod.request)),
      policies_(std::move(policies)),
      node_policy_reads_beyond_load_(policies_.node->ReadsBeyondLoad()),
      filter_(settings, ledger, pod, *policies_.card) {}

std::optional<int64_t> Evaluator::Score(NodeId node) const {
  const NodeInfo& info = ledger_.info(node);
  const Assignment* assignment = filter_.CheckRoom(info);
  if (assignment == nullptr) return std::nullopt;
  return std::clamp(policies_.node->Score(info, *assignment), -kMaxScore, kMaxScore);
}

}  // namespace berth
