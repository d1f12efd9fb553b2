#include "core/batch/preemption_state.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "core/fit/pod_affinity.h"
#include "core/ledger/allocation.h"
#include "core/ledger/footprint.h"

namespace berth {

v1::Eviction::Rule PreemptionState::RuleFor(const Preemptor& preemptor, const Pod& pod) const {
  const BatchSpec& own = preemptor.pod->batch;
  const BatchSpec& other = pod.batch;
  if (!pod.bound || !other.evictable || (!own.gang.empty() && own.gang == other.gang)) {
    return v1::Eviction::RULE_UNSPECIFIED;
  }
  const bool spared_as_empty = IsEmptyRequest(pod) ? !context_.settings.evict_empty_requests
                                                   : IsEmptyRequest(*preemptor.pod);
  if (spared_as_empty) return v1::Eviction::RULE_UNSPECIFIED;
  if (preemptor.by_overrun && other.due < context_.now) return v1::Eviction::RULE_OVERRUN;
  // System pods are in no queue, and outrank the pods of every queue. Foreign pods are in none too.
  if (own.queue == other.queue || own.queue.empty() || other.foreign) {
    return preemptor.by_priority && other.priority < preemptor.priority
               ? v1::Eviction::RULE_PRIORITY
               : v1::Eviction::RULE_UNSPECIFIED;
  }
  return preemptor.by_reclaim && context_.queues.Find(other.queue) ? v1::Eviction::RULE_RECLAIM
                                                                   : v1::Eviction::RULE_UNSPECIFIED;
}

bool PreemptionState::MayEvict(const Preemptor& preemptor, const Pod& pod) const {
  return RuleFor(preemptor, pod) != v1::Eviction::RULE_UNSPECIFIED;
}

void PreemptionState::SpareThoseNeededBy(const Pod& waiting) {
  if (waiting.constraints().DependsOnOrder()) waiting_.emplace(&waiting.constraints(), &waiting);
}

bool PreemptionState::IsNeeded(const Preemptor& preemptor, const Pod& pod) {
  const Ledger& ledger = context_.ledger;
  for (NodeId node = 0; !has_nominated_ && node < ledger.id_limit(); ++node) {
    if (!ledger.headroom(node).has_reservations) continue;
    for (const Allocation& reserved : ledger.info(node).reservations()) {
      if (reserved.kind == AllocationKind::kNominated) SpareThoseNeededBy(*reserved.pod);
    }
  }
  has_nominated_ = true;
  // A preemptor with the same rules keeps them true by its own check.
  return std::ranges::any_of(waiting_, [&](const auto& entry) {
    return entry.first != &preemptor.pod->constraints() && CountsOn(*entry.second, pod, ledger) &&
           !context_.lister.IsLeaving(pod);
  });
}

EvictionCost PreemptionState::LeastCostOf(const Pod& pod) const {
  if (context_.lister.IsLeaving(pod)) return {};
  if (pod.batch.due < context_.now) return {.pods = 1};
  // Queues of higher priority are reclaimed from last.
  const std::optional<QueueId> queue = context_.queues.Find(pod.batch.queue);
  const int64_t queue_priority = queue ? context_.queues[*queue].spec.priority : 0;
  return {(queue_priority << 32) + pod.batch.priority, 1};
}

MissingMembers& PreemptionState::MissingFromGangOf(const Pod& member) {
  const Gang& gang = context_.lister.GangOf(member);
  const auto [entry, is_new] = missing_by_gang_.try_emplace(&gang);
  if (is_new) entry->second = context_.lister.MissingFrom(gang);
  return entry->second;
}

std::vector<AssignedPod> PreemptionState::WithGangs(absl::Span<const AssignedPod> chosen) {
  std::vector<AssignedPod> all(chosen.begin(), chosen.end());
  std::vector<std::pair<const Gang*, MissingMembers>> gangs;
  for (const AssignedPod& assigned_pod : chosen) {
    const Pod& pod = *assigned_pod.pod;
    if (pod.batch.gang.empty() || context_.lister.IsLeaving(pod)) continue;
    const Gang* gang = &context_.lister.GangOf(pod);
    auto entry = std::ranges::find(gangs, gang, &std::pair<const Gang*, MissingMembers>::first);
    if (entry == gangs.end()) entry = gangs.emplace(entry, gang, MissingFromGangOf(pod));
    entry->second.Count(pod, -1);
  }
  for (const auto& [gang, missing] : gangs) {
    if (missing.count() <= 0) continue;
    for (const AssignedPod& member : gang->assigned_pods) {
      if (IsEvicted(*member.pod) || context_.lister.IsLeaving(*member.pod)) continue;
      if (std::ranges::count(chosen, member.pod, &AssignedPod::pod) == 0) all.push_back(member);
    }
  }
  return all;
}

Amounts PreemptionState::CostToQueue(const AssignedPod& assigned_pod) const {
  const NodeInfo& info = context_.ledger.info(assigned_pod.node);
  return context_.queues.Measure(Footprint::Of(info.allocations().at(assigned_pod.pod), info));
}

// What the queue stops paying for closed cards of the node, once `gone` and all that are leaving
// have left.
Amounts PreemptionState::Reopened(const std::string& queue, NodeId node,
                                  absl::Span<const AssignedPod> gone) const {
  const NodeInfo& info = context_.ledger.info(node);
  const auto is_own = [&](const Occupant& occupant) { return occupant.queue() == queue; };
  const auto stays = [&](const Occupant& occupant) {
    const Pod& pod = *occupant.pod;
    return is_own(occupant) && !IsLeavingNode(pod) &&
           std::ranges::count(gone, &pod, &AssignedPod::pod) == 0;
  };
  Footprint cost = Footprint::OfClosedCards(info, is_own);
  cost.Add(Footprint::OfClosedCards(info, stays), -1);
  return context_.queues.Measure(cost);
}

const Amounts& PreemptionState::LeavingFrom(QueueId queue) {
  if (!leaving_.empty()) return leaving_[queue];
  const Queues& queues = context_.queues;
  leaving_.assign(queues.all().size(), queues.None());
  for (NodeId node = 0; node < context_.ledger.id_limit(); ++node) {
    const NodeInfo& info = context_.ledger.info(node);
    absl::flat_hash_set<QueueId> seen;
    for (const auto& [pod, allocation] : info.allocations()) {
      const auto own = IsLeavingNode(*pod) ? queues.Find(pod->batch.queue) : std::nullopt;
      if (!own) continue;
      AddTo(leaving_[*own], CostToQueue({pod, node}));
      if (!info.closing_pods().empty() && seen.insert(*own).second)
        AddTo(leaving_[*own], Reopened(pod->batch.queue, node, {}));
    }
  }
  return leaving_[queue];
}

// A queue must be above what it deserves before each pod is taken, and may end below. The rest of a
// gang, which follows the first `chosen` victims, goes with them.
bool PreemptionState::QueuesCanGiveBack(const Preemptor& preemptor,
                                        absl::Span<const AssignedPod> victims, size_t chosen) {
  const Queues& queues = context_.queues;
  absl::flat_hash_map<QueueId, Amounts> taken;
  for (size_t i = 0; i < victims.size(); ++i) {
    const Pod& pod = *victims[i].pod;
    if (RuleFor(preemptor, pod) != v1::Eviction::RULE_RECLAIM || context_.lister.IsLeaving(pod))
      continue;
    const QueueId queue = *queues.Find(pod.batch.queue);
    Amounts cost = CostToQueue(victims[i]);
    // Pods that are already leaving count as given back.
    Amounts& so_far = taken.try_emplace(queue, LeavingFrom(queue)).first->second;
    const bool goes_with_gang =
        i >= chosen || (!pod.batch.gang.empty() && victims.size() > chosen &&
                        std::ranges::any_of(victims.first(i), [&](const AssignedPod& earlier) {
                          return earlier.pod->batch.gang == pod.batch.gang;
                        }));
    if (!goes_with_gang && !shares_.HasBorrowed(queue, so_far, cost)) return false;
    if (const NodeId node = victims[i].node; !context_.ledger.info(node).closing_pods().empty()) {
      // The rest of a closed card is given back with the last pod that closes it.
      AddTo(cost, Reopened(pod.batch.queue, node, victims.first(i + 1)));
      AddTo(cost, Reopened(pod.batch.queue, node, victims.first(i)), -1);
    }
    if (!shares_.KeepsGuarantee(queue, so_far, cost)) return false;
    AddTo(so_far, cost);
  }
  return true;
}

bool PreemptionState::BudgetsAllow(absl::Span<const AssignedPod> victims) {
  absl::flat_hash_map<const DisruptionBudget*, int32_t> wanted;
  for (const AssignedPod& victim : victims) {
    if (context_.lister.IsLeaving(*victim.pod)) continue;
    for (const DisruptionBudget* budget : context_.lister.BudgetsOf(*victim.pod)) {
      if (++wanted[budget] + disruptions_[budget] > context_.lister.DisruptionsLeft(*budget))
        return false;
    }
  }
  return true;
}

std::optional<EvictionCost> PreemptionState::CostOf(const Preemptor& preemptor,
                                                    absl::Span<const AssignedPod> chosen) {
  const std::vector<AssignedPod> victims = WithGangs(chosen);
  EvictionCost cost;
  for (const AssignedPod& victim : victims) {
    if (!MayEvict(preemptor, *victim.pod) || IsNeeded(preemptor, *victim.pod)) return std::nullopt;
    cost += LeastCostOf(*victim.pod);
  }
  if (!BudgetsAllow(victims)) return std::nullopt;
  if (preemptor.by_reclaim && !QueuesCanGiveBack(preemptor, victims, chosen.size()))
    return std::nullopt;
  return cost;
}

std::string PreemptionState::Reason(const Preemptor& preemptor, const Pod& beneficiary,
                                    const Pod& victim) const {
  const std::string who = NameWithGang(beneficiary);
  switch (RuleFor(preemptor, victim)) {
    case v1::Eviction::RULE_RECLAIM:
      return absl::StrCat("reclaimed for ", who, ": queue ", victim.batch.queue,
                          " uses more than it deserves, and queue ", beneficiary.batch.queue,
                          " less");
    case v1::Eviction::RULE_OVERRUN:
      return absl::StrCat("evicted for ", who, ": it has run past its berth.dev/max-runtime of ",
                          absl::FormatDuration(*victim.batch.max_runtime));
    default:
      return absl::StrCat("preempted by ", who, ", whose priority ", preemptor.priority,
                          " is above its ", victim.batch.priority);
  }
}

void PreemptionState::Evict(const Preemptor& preemptor, const Pod& beneficiary,
                            absl::Span<const AssignedPod> chosen) {
  const std::vector<AssignedPod> all = WithGangs(chosen);
  for (size_t i = 0; i < all.size(); ++i) {
    const auto [pod, node] = all[i];
    Victim victim{{node, context_.ledger.info(node).allocations().at(pod)},
                  i < chosen.size(),
                  context_.lister.IsLeaving(*pod),
                  Reason(preemptor, beneficiary, *pod),
                  RuleFor(preemptor, *pod)};
    if (!victim.was_chosen)
      absl::StrAppend(&victim.reason, "; its gang would fall below its minimum, so it goes whole");
    Redo(std::move(victim));
  }
}

void PreemptionState::Redo(Victim victim) {
  Count(victim, 1);
  transaction_.Remove(victim.place.node, *victim.place.allocation.pod);
  victims_.push_back(std::move(victim));
}

void PreemptionState::Count(const Victim& victim, int sign) {
  const Pod& pod = *victim.place.allocation.pod;
  if (sign > 0) {
    evicted_.insert(&pod);
  } else {
    evicted_.erase(&pod);
  }
  if (victim.was_leaving) {
    const std::optional<QueueId> queue = context_.queues.Find(pod.batch.queue);
    const NodeInfo& info = context_.ledger.info(victim.place.node);
    // The cost of a closed card depends on its other residents, so count it again.
    if (!info.closing_pods().empty() || pod.request->ClosesCards()) leaving_.clear();
    if (!queue || leaving_.empty()) return;
    AddTo(leaving_[*queue], context_.queues.Measure(Footprint::Of(victim.place.allocation, info)),
          -sign);
    return;
  }
  if (!pod.batch.gang.empty()) MissingFromGangOf(pod).Count(pod, -sign);
  for (const DisruptionBudget* budget : context_.lister.BudgetsOf(pod))
    disruptions_[budget] += sign;
}

void PreemptionState::RollBackTo(size_t count) {
  for (; victims_.size() > count; victims_.pop_back()) Count(victims_.back(), -1);
}

}  // namespace berth
