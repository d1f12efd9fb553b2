#include "core/batch/eviction_rights.h"

#include <algorithm>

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

}  // namespace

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
  preemptor.by_priority = context_.settings.preemption && progress.missing.count() > 0 &&
                          (lowest_priority_ < progress.priority || MayOutrank(progress, context_));
  preemptor.by_overrun =
      context_.lister.EarliestDue() < context_.now && IsStarving(progress, context_);
  if (!progress.queue || !shares_.has_borrowers()) return {};
  preemptor.queue = *progress.queue;
  preemptor.wanted = CostOf(unit, context_, true);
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
