#include "core/batch/eviction_rights.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "core/batch/cost_estimator.h"
#include "core/fit/host_rules.h"

namespace berth {
namespace {

// A job that would borrow has no claim on other pods' places. But a large one may otherwise wait
// for days beside scattered cards, so after this it gets moves too.
constexpr absl::Duration kBorrowersPatience = absl::Hours(12);

// False only if no pod that the job could preempt has a lower priority.
bool MayOutrank(const Progress& progress, const CycleContext& context) {
  const QueueUsage& usage = context.ledger.queues();

  if (usage.lowest_priority().value_or(progress.priority) >= progress.priority) return false;
  if (!usage.counting() || !progress.queue || context.settings.preempt_foreign_pods) return true;
  const Footprint lower =
      usage.EvictableBelow(context.queues[*progress.queue].spec.name, progress.priority);
  return lower.Get({.role = Resource::Role::kPods}) > 0;
}

// What pods cost if each takes the first model, from the one at `start` on, that keeps the queue
// within its share. Each pod has a list of its costs. Nothing if one finds no such model.
std::optional<Amounts> FitIntoShare(absl::Span<const std::vector<Amounts>* const> pods,
                                    size_t start, QueueId queue, const Shares& shares,
                                    Amounts sum) {
  for (const std::vector<Amounts>* costs : pods) {
    size_t tried = 0;
    for (; tried < costs->size(); ++tried) {
      const Amounts& cost = (*costs)[(start + tried) % costs->size()];
      AddTo(sum, cost);
      if (shares.IsOwed(queue, sum)) break;
      AddTo(sum, cost, -1);
    }
    if (tried == costs->size()) return std::nullopt;
  }
  return sum;
}

}  // namespace

// A pod that could take several models wants only those of which its queue is owed enough.
void EvictionRights::KeepOwedModels(const Unit& unit, QueueId queue, Amounts& wanted) const {
  const Queues& queues = context_.queues;
  const CostEstimator estimator(queues, context_.ledger);
  absl::node_hash_map<const Request*, std::vector<Amounts>> by_shape;
  std::vector<const std::vector<Amounts>*> pods;
  size_t most_models = 0;
  for (const Member* member : MissingMembers(unit.missing).TakeFrom(unit.candidates)) {
    const auto [entry, is_new] = by_shape.try_emplace(member->pod->request.get());
    std::vector<Amounts>& costs = entry->second;
    if (is_new) {
      for (const auto& [model, cost] : estimator.ByModel(*member->pod))
        costs.push_back(queues.Measure(cost));
    }
    most_models = std::max(most_models, costs.size());
    if (!costs.empty()) pods.push_back(&costs);
  }
  if (most_models < 2) return;
  std::ranges::stable_sort(pods, {}, [](const auto* costs) { return costs->size(); });
  std::optional<Amounts> most;
  for (size_t start = 0; start < most_models; ++start) {
    const std::optional<Amounts> cost = FitIntoShare(pods, start, queue, shares_, queues.None());
    if (!cost) continue;
    if (!most) most = cost;
    for (size_t r = 0; r < wanted.size(); ++r) (*most)[r] = std::max((*most)[r], (*cost)[r]);
  }
  for (size_t r = 0; most && r < wanted.size(); ++r) {
    if (queues.resources()[r]->IsOfModels()) wanted[r] = (*most)[r];
  }
}

void EvictionRights::Note(const Progress& progress) {
  if (!progress.assigned_pods.empty())
    lowest_priority_ = std::min(lowest_priority_, progress.priority);
}

bool EvictionRights::MayDefragment(const Progress& progress, const Unit& unit) const {
  if (!unit.preemptor.pod->batch.may_evict || progress.missing.count() <= 0 ||
      !progress.job->nominated.empty() || !context_.lister.AllowsMoves(context_.now))
    return false;
  return !context_.queues.in_use() || !progress.queue ||
         context_.now >= progress.job->waiting_since + kBorrowersPatience ||
         shares_.IsOwed(*progress.queue, CostOf(unit, context_, false));
}

const EvictionRights::GiversByQueue& EvictionRights::Givers() {
  if (givers_) return *givers_;
  givers_.emplace();
  for (const AssignedPod& place : context_.lister.ListReadyToGiveWay(context_.now)) {
    const std::optional<QueueId> queue = context_.queues.Find(place.pod->batch.queue);
    const NodeInfo& info = context_.ledger.info(place.node);
    const auto allocation = info.allocations().find(place.pod);
    if (!queue || allocation == info.allocations().end() || shares_.Share(*queue) <= 1 ||
        !MayGiveWay(*place.pod, context_))
      continue;
    const Footprint cost = Footprint::Of(allocation->second, info);
    (*givers_)[*queue].push_back({place, context_.queues.Measure(cost), cost.CountCards()});
  }
  return *givers_;
}

// A search for victims visits every node, so this first sees that some node may have enough.
std::optional<Preemptor> EvictionRights::Balancer(const Unit& unit) {
  Preemptor preemptor = unit.preemptor;
  if (!preemptor.pod->batch.may_borrow || !context_.lister.AllowsMoves(context_.now))
    return std::nullopt;
  const Queues& queues = context_.queues;
  preemptor.by_reclaim = true;
  preemptor.scope = queues[preemptor.queue].parent;
  preemptor.balances_at = shares_.ShareWith(preemptor.queue, preemptor.wanted, 1);
  if (preemptor.balances_at <= 1) return std::nullopt;
  const int64_t needed = LeastHeadroom(*preemptor.pod->request).idle_cards;
  absl::flat_hash_map<NodeId, double> cards;
  for (const auto& [leaf, givers] : Givers()) {
    if (!queues.IsWithin(leaf, preemptor.scope)) continue;
    QueueId sibling = leaf;
    while (queues[sibling].parent != preemptor.scope) sibling = queues[sibling].parent;
    if (shares_.Share(sibling) <= preemptor.balances_at) continue;
    for (const Giver& giver : givers) {
      if (shares_.ShareWith(sibling, giver.cost, -1) < preemptor.balances_at) continue;
      const NodeId node = giver.place.node;
      cards[node] += std::ceil(giver.cards);
      if (cards[node] + context_.ledger.headroom(node).idle_cards >= needed) return preemptor;
    }
  }
  return std::nullopt;
}

std::vector<Preemptor> EvictionRights::Give(const Progress& progress, Unit& unit) {
  Preemptor& preemptor = unit.preemptor;
  if (!preemptor.pod->batch.may_evict ||
      (IsEmptyRequest(*preemptor.pod) && !context_.settings.evict_empty_requests)) {
    return {};
  }
  // Nobody asked for a workload's pods to be a gang, so they preempt as they would alone.
  const bool may_preempt = progress.missing.count() > 0 || preemptor.pod->batch.workload != nullptr;
  preemptor.by_priority = context_.settings.preemption && may_preempt &&
                          (lowest_priority_ < progress.priority || MayOutrank(progress, context_));
  preemptor.by_overrun =
      context_.lister.EarliestDue() < context_.now && IsStarving(progress, context_);
  if (!progress.queue || !shares_.has_borrowers()) return {};
  preemptor.queue = *progress.queue;
  preemptor.wanted = CostOf(unit, context_, true);
  if (context_.queues.counts_models()) KeepOwedModels(unit, preemptor.queue, preemptor.wanted);
  if (unit.payer) unit.payer->RaiseToMinResources(preemptor.wanted);
  const Queues& queues = context_.queues;
  const Amounts preemptable = preemptor.by_priority
                                  ? queues.Measure(context_.ledger.queues().EvictableBelow(
                                        queues[preemptor.queue].spec.name, progress.priority))
                                  : queues.None();
  std::vector<Preemptor> wider;
  for (const auto& [scope, must_settle] :
       shares_.ReclaimScopes(preemptor.queue, preemptor.wanted, preemptable)) {
    Preemptor& next =
        preemptor.by_reclaim || must_settle ? wider.emplace_back(preemptor) : preemptor;
    next.by_reclaim = true;
    next.scope = scope;
    next.must_settle = must_settle;
  }
  if (preemptor.by_reclaim || !wider.empty()) return wider;
  if (std::optional<Preemptor> balancer = Balancer(unit)) wider.push_back(*std::move(balancer));
  return wider;
}

}  // namespace berth
