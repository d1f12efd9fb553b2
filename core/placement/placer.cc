#include "core/placement/placer.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/container/btree_set.h"
#include "absl/log/absl_check.h"
#include "core/fit/assignment.h"
#include "core/model/obstacles.h"
#include "core/placement/preferences.h"
#include "core/placement/rounded_search.h"
#include "core/policy/lookahead/scarce_nodes.h"
#include "core/policy/policies.h"

namespace berth {

void Placer::UpdatePricesFor(const Pod& pod) {
  if (UsesCostModel(*pod.request)) learner_.UpdatePrices();
}

Evaluator Placer::EvaluatorFor(const Pod& pod, ClusterRules::Scope scope, ModelRanks ranks) {
  if (!ledger_.has_uncommitted_changes()) UpdatePricesFor(pod);
  return {settings_, ledger_,
          pod,       PoliciesFor(*pod.request, settings_, learner_.cost_model(), best_sets_),
          scope,     std::move(ranks)};
}

std::vector<ScoredNode> Placer::BestByShape(const Evaluator& evaluator, uint64_t generation,
                                            size_t limit) {
  // A shape that needs a longer search is better off with a ranking of its own.
  const size_t depth = std::min(8 + ledger_.id_limit() / 32, 128);
  if (limit < depth && evaluator.filter().quota_left().empty() &&
      !index_.HasRanking(evaluator, generation)) {
    const Pod& pod = evaluator.pod();
    Request request = Rounded(*pod.request);
    if (const std::optional<int64_t> most_gain = MostGainOver(request, *pod.request);
        most_gain && request != *pod.request) {
      Pod smaller = pod;
      if (!rounded_shapes_) rounded_shapes_.emplace();
      smaller.request = rounded_shapes_->Intern(std::move(request));
      const Evaluator rounded(
          settings_, ledger_, smaller,
          PoliciesFor(*smaller.request, settings_, learner_.cost_model(), best_sets_),
          ClusterRules::Scope::kNone, evaluator.ranks());
      if (auto best =
              BestByRounded(evaluator, rounded, *most_gain, index_, generation, limit, depth))
        return *std::move(best);
    }
  }
  return index_.Best(evaluator, generation, limit);
}

// If so, it brings the prices up to date.
bool Placer::PricesRacks(const Request& request) {
  if (request.cards.empty() || request.node_policy.kind != NodePolicyChoice::Kind::kLookahead)
    return false;
  std::shared_ptr<const NodeColumn> racks = racks_();
  if (racks == nullptr || racks->limit < 2) return false;
  rack_prices_.Update(std::move(racks), ledger_);
  return true;
}

std::vector<ScoredNode> Placer::Choose(const Evaluator& evaluator, std::vector<ScoredNode> nodes,
                                       size_t limit, bool prices_racks) const {
  if (prices_racks) {
    const double units = kUnitsPerCard * CardsTaken(*evaluator.pod().request);
    for (auto& [node, score] : nodes)
      score = std::max(score - ToScore(units * rack_prices_.PriceOn(node)), -kMaxScore);
  }
  return evaluator.Choose(std::move(nodes), limit);
}

std::vector<ScoredNode> Placer::Best(const Evaluator& evaluator, Among among, size_t limit) {
  if (!evaluator.filter().rules().why_not_ready().empty()) return {};
  const bool prices_racks = PricesRacks(*evaluator.pod().request);
  if (among.empty()) {
    const uint64_t generation = UsesCostModel(*evaluator.pod().request) ? learner_.generation() : 0;
    const Preferences& preferences = evaluator.preferences();
    if (!preferences.has_terms()) {
      // Most often nothing speaks against the nodes that the policy likes best.
      std::vector<ScoredNode> best = BestByShape(evaluator, generation, limit);
      if (std::ranges::all_of(best, [&](const ScoredNode& scored) {
            return evaluator.PassesRules(scored.node) &&
                   (!prices_racks || rack_prices_.PriceOn(scored.node) == 0) &&
                   (preferences.empty() || !preferences.AvoidsTaintsOf(scored.node));
          })) {
        return best;
      }
    }
    return Choose(evaluator, index_.All(evaluator, generation), limit, prices_racks);
  }

  std::vector<ScoredNode> scored_nodes;
  for (const std::string* name : among) {
    const std::optional<NodeId> node = ledger_.FindPresent(*name);
    if (!node) continue;
    if (const auto score = evaluator.Evaluate(*node)) scored_nodes.push_back({*node, *score});
  }
  std::ranges::sort(scored_nodes, {}, &ScoredNode::node);
  scored_nodes.erase(std::ranges::unique(scored_nodes).begin(), scored_nodes.end());
  return Choose(evaluator, std::move(scored_nodes), limit, prices_racks);
}

std::optional<NodeId> Placer::Place(const std::shared_ptr<const Pod>& pod, Among among,
                                    Transaction& transaction) {
  Evaluator evaluator = EvaluatorFor(*pod);
  const std::vector<ScoredNode> scored_nodes = Best(evaluator, among, 1);
  if (scored_nodes.empty()) return std::nullopt;
  transaction.Add(scored_nodes.front().node,
                  AllocationOn(pod, evaluator, scored_nodes.front().node));
  return scored_nodes.front().node;
}

Allocation Placer::AllocationOn(const std::shared_ptr<const Pod>& pod, const Evaluator& evaluator,
                                NodeId node) const {
  // Check the fit again on the ledger, so that a bug in a cache can never overcommit a node.
  const Assignment* assignment = evaluator.filter().Check(ledger_.info(node));
  ABSL_CHECK(assignment != nullptr) << pod->key << " does not fit " << ledger_.info(node).name();
  return MakeAllocation(pod, ledger_.info(node), *assignment);
}

v1::Refusal Placer::Explain(const Pod& pod, Among among, ClusterRules::Scope scope) {
  Evaluator evaluator = EvaluatorFor(pod, scope);
  if (among.empty())
    return evaluator.filter().rules().empty() ? index_.Explain(evaluator)
                                              : evaluator.filter().Scan(ledger_).refusal;
  Obstacles obstacles;
  absl::btree_set<std::string_view> seen;
  for (const std::string* name : among) {
    if (!seen.insert(*name).second) continue;
    if (const std::optional<NodeId> node = ledger_.FindPresent(*name)) {
      evaluator.filter().Check(ledger_.info(*node), &obstacles);
    } else {
      obstacles.Add({v1::Obstacle::CODE_NODE_UNKNOWN, *name});
    }
  }
  return std::move(obstacles).ToRefusal();
}

}  // namespace berth
