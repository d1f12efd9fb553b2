#include "core/placement/evaluator.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/fit/assignment.h"
#include "core/policy/node_policy.h"

namespace berth {

std::optional<int32_t> RankIn(const ModelRanks& ranks, const DeviceKind& kind) {
  const auto* found = std::ranges::find(ranks, kind.model_resource, &ModelRanks::value_type::first);
  return found == ranks.end() ? std::nullopt : std::optional(found->second);
}

void Evaluator::BestModelFirst::Rank(const NodeInfo& info, const CardDemand& demand,
                                     absl::Span<Candidate> candidates) const {
  then_.Rank(info, demand, candidates);
  const auto kind_of = [&](const Candidate& card) { return info.load().devices[card.device].kind; };
  if (std::ranges::adjacent_find(candidates, std::not_equal_to(), kind_of) == candidates.end())
    return;
  // It outweighs the policies that wrap another, and not what the fitter adds.
  constexpr int64_t kStep = 32 * kMaxCardRank;
  for (Candidate& card : candidates)
    card.rank -= kStep * RankIn(ranks_, *kind_of(card)).value_or(0);
}

Evaluator::Evaluator(const Settings& settings, const Ledger& ledger, const Pod& pod,
                     Policies policies, ClusterRules::Scope scope, ModelRanks ranks)
    : ledger_(ledger),
      ranks_(std::move(ranks)),
      least_(LeastHeadroom(*pod.request)),
      takes_any_node_(TakesAnyNode(*pod.request)),
      policies_(std::move(policies)),
      node_policy_reads_beyond_load_(policies_.node->ReadsBeyondLoad()),
      filter_(settings, ledger, pod, ranks_.empty() ? *policies_.card : best_model_first_, scope) {}

std::optional<int64_t> Evaluator::Score(NodeId node) const {
  const NodeInfo& info = ledger_.info(node);
  const Assignment* assignment = filter_.CheckShape(info);
  if (assignment == nullptr) return std::nullopt;
  // A request's earlier alternative is worth more than any packing.
  constexpr int64_t kScorePerFallback = kMaxScore / 64;
  const int64_t score = policies_.node->Score(info, *assignment);
  return std::clamp(score - assignment->fallbacks * kScorePerFallback, -kMaxScore, kMaxScore);
}

int32_t Evaluator::RankOf(NodeId node) const {
  std::optional<int32_t> best;
  const DeviceKind* last = nullptr;
  for (const DeviceLoad& card : ledger_.info(node).load().devices) {
    if (std::exchange(last, card.kind) == card.kind) continue;
    if (const auto rank = RankIn(ranks_, *card.kind)) best = std::min(best.value_or(*rank), *rank);
  }
  return best.value_or(0);
}

const Preferences& Evaluator::preferences() const {
  return preferences_ ? *preferences_ : preferences_.emplace(pod(), ledger_);
}

std::vector<ScoredNode> Evaluator::Choose(std::vector<ScoredNode> nodes, size_t limit) const {
  const bool has_preferences = nodes.size() > 1 && !preferences().empty();
  if (limit == 1 && !has_preferences) {
    // Only a node that could win need be checked.
    const ScoredNode* best = nullptr;
    for (const ScoredNode& scored : nodes) {
      if ((best == nullptr || IsBetter(scored, *best)) && PassesRules(scored.node)) best = &scored;
    }
    return best != nullptr ? std::vector{*best} : std::vector<ScoredNode>();
  }
  size_t kept = 0;
  for (size_t i = 0; i < nodes.size(); ++i) {
    constexpr size_t kLead = 8;
    if (i + kLead < nodes.size()) ledger_.info(nodes[i + kLead].node).PrefetchId();
    if (PassesRules(nodes[i].node)) nodes[kept++] = nodes[i];
  }
  nodes.resize(kept);
  if (has_preferences) preferences().Apply(absl::MakeSpan(nodes));
  if (limit < nodes.size()) {
    std::ranges::partial_sort(nodes, nodes.begin() + limit, IsBetter);
    nodes.resize(limit);
  } else {
    std::ranges::sort(nodes, IsBetter);
  }
  return nodes;
}

}  // namespace berth
