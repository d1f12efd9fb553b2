#include "core/batch/eviction_rights.h"

#include <algorithm>
#include <optional>

#include "absl/container/node_hash_map.h"
#include "core/batch/cost_estimator.h"

namespace berth {
namespace {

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

std::vector<Preemptor> EvictionRights::Give(const Progress& progress, Unit& unit) const {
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
  return wider;
}

}  // namespace berth
