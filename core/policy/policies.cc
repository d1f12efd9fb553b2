#include "core/policy/policies.h"

#include <algorithm>
#include <utility>

#include "core/policy/best_fit.h"
#include "core/policy/fullness.h"
#include "core/policy/links.h"
#include "core/policy/lookahead/lookahead.h"
#include "core/policy/online.h"
#include "core/policy/resource_strategy.h"

namespace berth {
namespace {

using Kind = NodePolicyChoice::Kind;
using Order = CardPolicyChoice::Order;

std::unique_ptr<NodePolicy> NodePolicyFor(const Request& request, const Settings& settings,
                                          Outlook& outlook) {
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
  return std::make_unique<LookaheadNode>(outlook, request);
}

std::unique_ptr<CardPolicy> CardOrderFor(const Request& request, Outlook& outlook) {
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
  return std::make_unique<LookaheadCard>(outlook);
}

}  // namespace

Policies PoliciesFor(const Request& request, const Settings& settings, Outlook& outlook,
                     BestSets& best_sets) {
  Policies policies{NodePolicyFor(request, settings, outlook), CardOrderFor(request, outlook)};
  if (request.cards.empty()) return policies;
  policies = {std::make_unique<LinkedNodes>(request, std::move(policies.node)),
              std::make_unique<LinkedCards>(request, best_sets, std::move(policies.card))};
  if (std::ranges::any_of(request.cards, &CardDemand::IsForeground)) {
    policies = {std::make_unique<QuietNodes>(std::move(policies.node)),
                std::make_unique<QuietCards>(std::move(policies.card))};
  }
  return policies;
}

bool UsesOutlook(const Request& request) {
  return request.node_policy.kind == Kind::kLookahead ||
         request.card_policy.order == Order::kLookahead;
}

}  // namespace berth
