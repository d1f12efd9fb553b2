#include "core/batch/queue_rules.h"

#include <algorithm>
#include <deque>
#include <ranges>
#include <string>

#include "core/batch/cost_estimator.h"
#include "core/fit/card_policy.h"
#include "core/fit/host_rules.h"
#include "core/fit/quota_rules.h"
#include "core/ledger/allocation.h"
#include "core/ledger/closed_cards.h"
#include "core/ledger/footprint.h"
#include "core/model/card_demand.h"
#include "core/model/obstacles.h"
#include "core/placement/node_filter.h"

namespace berth {

using v1::Obstacle;

ModelRanks RankModels(const Pod& pod, const Queues& queues, const Ledger& ledger) {
  enum Rank : uint8_t { kOwn, kUnclaimed, kBorrowed, kPastLimit };
  static_assert(kPastLimit < kModelRanks);
  if (!queues.names_models() || pod.request->cards.empty()) return {};
  const std::optional<QueueId> leaf = queues.Find(pod.batch.queue);
  if (!leaf) return {};
  const auto costs = CostEstimator(queues, ledger).ByModel(pod);
  if (costs.size() < 2) return {};
  const auto rooms = queues.RoomByModel(*leaf, ledger.queues());
  ModelRanks ranks;
  ranks.reserve(costs.size());
  for (const auto& [model, cost] : costs) {
    const double wanted = cost.Get(*model);
    Rank rank = kOwn;
    for (const auto& [resource, own, most, is_unclaimed] : rooms) {
      Rank here = is_unclaimed ? kUnclaimed : kOwn;
      if (wanted > own) here = kBorrowed;
      if (wanted > most) here = kPastLimit;
      if (here > rank && std::ranges::binary_search(queues.ModelsOf(resource), model.get()))
        rank = here;
    }
    ranks.emplace_back(model, rank);
  }
  const auto [best, worst] = std::ranges::minmax(std::views::values(ranks));
  if (best == worst) return {};
  for (auto& [model, rank] : ranks) rank -= best;
  return ranks;
}

bool CostDependsOnResidents(const Pod& pod, const Queues& queues, const Ledger& ledger) {
  return queues.in_use() && !pod.request->cards.empty() &&
         (pod.request->ClosesCards() || ledger.queues().HasSharingSelectors(pod.batch.queue)) &&
         queues.IsLimited(pod, ledger.queues());
}

bool CostDependsOnPlace(const Pod& pod, const Queues& queues, const Ledger& ledger) {
  return CostDependsOnResidents(pod, queues, ledger) ||
         (((ledger.kinds().size() > 1 && !pod.request->cards.empty()) || !pod.claims.empty()) &&
          queues.IsLimited(pod, ledger.queues()));
}

std::optional<v1::Refusal> CheckQueue(const Pod& pod, const Placement* place, const Queues& queues,
                                      const Ledger& ledger, Turn turn) {
  if (const std::string why = queues.WhyClosed(pod.batch.queue, pod.namespace_name());
      !why.empty()) {
    return HeldRefusal(Obstacle::CODE_QUEUE_CLOSED, why);
  }
  std::optional<Queues::Payer> payer = queues.PayerFor(pod, ledger.queues());
  if (!payer) return std::nullopt;
  payer->is_let_in = turn == Turn::kPast;
  // It may join a card that the queue pays for already.
  if (place == nullptr && !pod.request->card_policy.exclusive &&
      CostDependsOnResidents(pod, queues, ledger)) {
    return std::nullopt;
  }
  if (place == nullptr) payer->models = CostEstimator(queues, ledger).ModelsOf({&pod});
  const Amounts wanted =
      place == nullptr
          ? queues.Measure(CostEstimator(queues, ledger).Least(pod))
          : queues.Measure(Footprint::OfAdding(place->allocation, ledger.info(place->node)));
  const auto excess = queues.FindExcess(*payer, wanted, Queues::Pods::kPending, ledger.queues());
  return excess ? std::optional(HeldRefusal(Obstacle::CODE_QUEUE_FULL, excess->reason))
                : std::nullopt;
}

std::optional<Placement> FindAffordablePlace(const std::shared_ptr<const Pod>& pod, NodeId chosen,
                                             absl::FunctionRef<bool(NodeId)> allowed,
                                             const Settings& settings, const Queues& queues,
                                             const Ledger& ledger) {
  const auto is_own = [&](const Occupant& occupant) {
    return occupant.queue() == pod->batch.queue;
  };
  const ModelRanks ranks = RankModels(*pod, queues, ledger);
  // Among the models that suit its queue best, it prefers the cards that the queue, or the pod
  // itself, pays the most of already.
  const RankCardsBy policy([&](const NodeInfo& info, const CardDemand&, const Candidate& card) {
    const DeviceLoad& load = info.load().devices[card.device];
    const int64_t unpaid = card.free != load.free || IsClosedBy(info, card.device, is_own)
                               ? 0
                               : 1 + UnpaidPart(info, card.device, is_own).memory_mib;
    return -unpaid - int64_t{2} * kMaxDeviceMemoryMib * RankIn(ranks, *load.kind).value_or(0);
  });
  // A later alternative of a request may cost less.
  std::deque<NodeFilter> filters;
  const size_t combinations = FirstAlternatives(*pod->request).combinations();
  for (ClaimContext claims = ClaimContext::Of(*pod, ledger); claims.combination < combinations;
       ++claims.combination) {
    filters.emplace_back(settings, LimitingQuota(*pod, ledger), ClusterRules(*pod, ledger), claims,
                         *pod, policy);
  }
  const auto place_on = [&](NodeId node) -> std::optional<Placement> {
    for (const NodeFilter& filter : filters) {
      std::optional<Placement> place = filter.Place(pod, ledger.info(node));
      if (!place || !CheckQueue(*pod, &*place, queues, ledger)) return place;
    }
    return std::nullopt;
  };
  if (CheckQueue(*pod, nullptr, queues, ledger)) return std::nullopt;
  std::optional<Placement> place = place_on(chosen);

  // Another node can be cheaper only through another kind of card, or one that the queue uses.
  const Headroom least = LeastHeadroom(*pod->request);
  for (NodeId node = 0; !place && node < ledger.id_limit(); ++node) {
    if (!Covers(ledger.headroom(node), least)) continue;
    bool may_be_cheaper = ledger.kinds().size() > 1 || filters.size() > 1;
    if (!may_be_cheaper) {
      ledger.info(node).ForEachOccupant(
          [&](const Allocation& other) { may_be_cheaper |= is_own(other.occupant()); });
    }
    if (may_be_cheaper && allowed(node)) place = place_on(node);
  }
  return place;
}

}  // namespace berth
