#include "core/policy/policies.h"

#include <algorithm>
#include <utility>

#include "core/policy/best_fit.h"
#include "core/policy/fullness.h"
#include "core/policy/interference.h"
#include "core/policy/links.h"
#include "core/policy/lookahead/lookahead.h"
#include "core/policy/lookahead/scarce_nodes.h"
#include "core/policy/resource_strategy.h"

namespace berth {
namespace {

using Kind = NodePolicyChoice::Kind;
using Order = CardPolicyChoice::Order;

std::unique_ptr<NodePolicy> NodePolicyFor(const Request& request, const Settings& settings,
                                          CostModel& cost_model) {
  switch (request.node_policy.kind) {
    case Kind::kLookahead:
      break;
    case Kind::kBestFit:
      return std::make_unique<BestFitNode>();
    case Kind::kBinpack:
    case Kind::kSpread:
      return std::make_unique<NodeFullness>(request.node_policy.kind == Kind::kBinpack);
    case Kind::kResourceStrategy:
      return std::make_unique<ResourceStrategy>(settings.strategy, request);
  }
  return std::make_unique<LookaheadNode>(cost_model, request);
}

std::unique_ptr<CardPolicy> CardOrderFor(const Request& request, CostModel& cost_model) {
  switch (request.card_policy.order) {
    case Order::kLookahead:
      break;
    case Order::kBestFit:
      return std::make_unique<BestFitCard>();
    case Order::kBinpack:
    case Order::kSpread:
    case Order::kNuma:
      return std::make_unique<CardFullness>(request);
  }
  return std::make_unique<LookaheadCard>(cost_model);
}

}  // namespace

Policies PoliciesFor(const Request& request, const Settings& settings, CostModel& cost_model,
                     BestSets& best_sets) {
  Policies policies{NodePolicyFor(request, settings, cost_model),
                    CardOrderFor(request, cost_model)};
  if (request.cards.empty()) return policies;
  policies = {std::make_unique<LinkedNodes>(request, std::move(policies.node)),
              std::make_unique<LinkedCards>(request, best_sets, std::move(policies.card))};
  if (std::ranges::any_of(request.cards, &CardDemand::IsForeground)) {
    policies = {std::make_unique<LeastInterferenceNodes>(std::move(policies.node)),
                std::make_unique<LeastInterferenceCards>(std::move(policies.card))};
  }
  if (cost_model.has_node_prices() && request.node_policy.kind == Kind::kLookahead) {
    policies.surcharge = [&cost_model, cards = CardsTaken(request)](NodeId node) {
      return ToScore(kUnitsPerCard * cards * cost_model.NodePrice(node));
    };
  }
  return policies;
}

std::optional<int64_t> MostGainOver(const Request& smaller, const Request& request) {
  if (request.node_policy.kind != Kind::kLookahead) return std::nullopt;
  const int64_t more = request.launch.cpu_millis - smaller.launch.cpu_millis;
  const bool keeps_cards = std::ranges::any_of(request.cards, [](const CardDemand& demand) {
    return demand.role != ContainerRole::kInit && demand.certainty != CardDemand::Certainty::kNone;
  });
  // One unit more allows for rounding.
  return keeps_cards || more == 0 ? 0 : 1 + ToScore(kUnitsPerCard * CostModel::MostFallWith(more));
}

bool UsesCostModel(const Request& request) {
  return request.node_policy.kind == Kind::kLookahead ||
         request.card_policy.order == Order::kLookahead;
}

}  // namespace berth
