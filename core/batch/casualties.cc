#include "core/batch/casualties.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/batch/order.h"

namespace berth {

Ground Casualties::GroundFor(const Claimant& claimant, const Pod& pod) const {
  const BatchSpec& own = claimant.pod->batch;
  const BatchSpec& other = pod.batch;
  if (!pod.bound || !other.evictable || (!own.gang.empty() && own.gang == other.gang)) {
    return Ground::kNone;
  }
  const bool spared_as_empty =
      IsEmptyRequest(pod) ? !context_.settings.evict_empty_requests : IsEmptyRequest(*claimant.pod);
  if (spared_as_empty) return Ground::kNone;
  if (claimant.by_overrun && other.due < context_.now) return Ground::kOverrun;
  // A system pod is in no queue, and outranks the pods of all. A foreign one is in none either.
  if (own.queue == other.queue || own.queue.empty() || other.foreign) {
    return claimant.by_priority && other.priority < claimant.priority ? Ground::kPriority
                                                                      : Ground::kNone;
  }
  return claimant.by_reclaim && context_.queues.Find(other.queue) ? Ground::kReclaim
                                                                  : Ground::kNone;
}

bool Casualties::MayEvict(const Claimant& claimant, const Pod& pod) const {
  return GroundFor(claimant, pod) != Ground::kNone;
}

EvictionCost Casualties::LeastCostOf(const Pod& pod) const {
  if (context_.roster.IsLeaving(pod)) return {};
  if (pod.batch.due < context_.now) return {.pods = 1};
  // Queues of higher priority are reclaimed from last.
  const std::optional<QueueId> queue = context_.queues.Find(pod.batch.queue);
  const int64_t queue_priority = queue ? context_.queues[*queue].spec.priority : 0;
  return {(queue_priority << 32) + pod.batch.priority, 1};
}

Shortfall& Casualties::ShortfallOf(const Pod& member) {
  const Gang& gang = context_.roster.GangOf(member);
  const auto [entry, is_new] = shortfalls_.try_emplace(&gang, gang);
  if (is_new) {
    for (const Holder& holder : context_.roster.Staying(gang)) entry->second.Count(*holder.pod, 1);
  }
  return entry->second;
}

std::vector<Holder> Casualties::WithGangs(absl::Span<const Holder> chosen) {
  std::vector<Holder> all(chosen.begin(), chosen.end());
  std::vector<std::pair<const Gang*, Shortfall>> gangs;
  for (const Holder& holder : chosen) {
    const Pod& pod = *holder.pod;
    if (pod.batch.gang.empty() || context_.roster.IsLeaving(pod)) continue;
    const Gang* gang = &context_.roster.GangOf(pod);
    auto entry = std::ranges::find(gangs, gang, &std::pair<const Gang*, Shortfall>::first);
    if (entry == gangs.end()) entry = gangs.emplace(entry, gang, ShortfallOf(pod));
    entry->second.Count(pod, -1);
  }
  for (const auto& [gang, shortfall] : gangs) {
    if (shortfall.missing() <= 0) continue;
    for (const Holder& member : gang->holders) {
      if (IsEvicted(*member.pod) || context_.roster.IsLeaving(*member.pod)) continue;
      if (std::ranges::count(chosen, member.pod, &Holder::pod) == 0) all.push_back(member);
    }
  }
  return all;
}

Amounts Casualties::CostToQueue(const Holder& holder) const {
  const NodeInfo& info = context_.ledger.info(holder.node);
  return context_.queues.Measure(Footprint::Of(info.allocations().at(holder.pod), info));
}

// What the queue stops paying for closed cards of the node, once `gone` and all that are leaving
// have left.
Amounts Casualties::Reopened(const std::string& queue, NodeId node,
                             absl::Span<const Holder> gone) const {
  const NodeInfo& info = context_.ledger.info(node);
  const auto is_own = [&](const Pod& pod) { return pod.batch.queue == queue; };
  const auto stays = [&](const Pod& pod) {
    return is_own(pod) && !IsLeavingNode(pod) && std::ranges::count(gone, &pod, &Holder::pod) == 0;
  };
  Footprint cost = Footprint::OfClosedCards(info, is_own);
  cost.Add(Footprint::OfClosedCards(info, stays), -1);
  return context_.queues.Measure(cost);
}

const Amounts& Casualties::LeavingFrom(QueueId queue) {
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
bool Casualties::QueuesCanGiveBack(const Claimant& claimant, absl::Span<const Holder> victims,
                                   size_t chosen) {
  const Queues& queues = context_.queues;
  absl::flat_hash_map<QueueId, Amounts> taken;
  for (size_t i = 0; i < victims.size(); ++i) {
    const Pod& pod = *victims[i].pod;
    if (GroundFor(claimant, pod) != Ground::kReclaim || context_.roster.IsLeaving(pod)) continue;
    const QueueId queue = *queues.Find(pod.batch.queue);
    Amounts cost = CostToQueue(victims[i]);
    // What is on its way out has been given back already.
    Amounts& so_far = taken.try_emplace(queue, LeavingFrom(queue)).first->second;
    const bool goes_with_gang =
        i >= chosen || (!pod.batch.gang.empty() && victims.size() > chosen &&
                        std::ranges::any_of(victims.first(i), [&](const Holder& earlier) {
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

bool Casualties::BudgetsAllow(absl::Span<const Holder> victims) {
  absl::flat_hash_map<const DisruptionBudget*, int32_t> wanted;
  for (const Holder& victim : victims) {
    if (context_.roster.IsLeaving(*victim.pod)) continue;
    for (const DisruptionBudget* budget : context_.roster.BudgetsOf(*victim.pod)) {
      if (++wanted[budget] + disruptions_[budget] > context_.roster.DisruptionsLeft(*budget))
        return false;
    }
  }
  return true;
}

std::optional<EvictionCost> Casualties::CostOf(const Claimant& claimant,
                                               absl::Span<const Holder> chosen) {
  const std::vector<Holder> victims = WithGangs(chosen);
  EvictionCost cost;
  for (const Holder& victim : victims) {
    if (!MayEvict(claimant, *victim.pod)) return std::nullopt;
    cost += LeastCostOf(*victim.pod);
  }
  if (!BudgetsAllow(victims)) return std::nullopt;
  if (claimant.by_reclaim && !QueuesCanGiveBack(claimant, victims, chosen.size()))
    return std::nullopt;
  return cost;
}

std::string Casualties::Reason(const Claimant& claimant, const Pod& beneficiary,
                               const Pod& victim) const {
  const std::string who = NameWithGang(beneficiary);
  switch (GroundFor(claimant, victim)) {
    case Ground::kReclaim:
      return absl::StrCat("reclaimed for ", who, ": queue ", victim.batch.queue,
                          " holds more than it deserves, and queue ", beneficiary.batch.queue,
                          " less");
    case Ground::kOverrun:
      return absl::StrCat("evicted for ", who, ": it has run past its berth.dev/max-runtime of ",
                          absl::FormatDuration(*victim.batch.max_runtime));
    default:
      return absl::StrCat("preempted by ", who, ", whose priority ", claimant.priority,
                          " is above its ", victim.batch.priority);
  }
}

void Casualties::Evict(const Claimant& claimant, const Pod& beneficiary,
                       absl::Span<const Holder> chosen) {
  const std::vector<Holder> all = WithGangs(chosen);
  for (size_t i = 0; i < all.size(); ++i) {
    const auto [pod, node] = all[i];
    Victim victim{{node, context_.ledger.info(node).allocations().at(pod)},
                  i < chosen.size(),
                  context_.roster.IsLeaving(*pod),
                  Reason(claimant, beneficiary, *pod),
                  GroundFor(claimant, *pod)};
    if (!victim.was_chosen)
      absl::StrAppend(&victim.reason, "; its gang would fall below its minimum, so it goes whole");
    Redo(std::move(victim));
  }
}

void Casualties::Redo(Victim victim) {
  Count(victim, 1);
  transaction_.Remove(victim.place.node, *victim.place.allocation.pod);
  victims_.push_back(std::move(victim));
}

void Casualties::Count(const Victim& victim, int sign) {
  const Pod& pod = *victim.place.allocation.pod;
  if (sign > 0) {
    evicted_.insert(&pod);
  } else {
    evicted_.erase(&pod);
  }
  if (victim.was_leaving) {
    const std::optional<QueueId> queue = context_.queues.Find(pod.batch.queue);
    const NodeInfo& info = context_.ledger.info(victim.place.node);
    // What a closed card costs depends on who else is on it, so that is counted anew.
    if (!info.closing_pods().empty() || pod.request->ClosesCards()) leaving_.clear();
    if (!queue || leaving_.empty()) return;
    AddTo(leaving_[*queue], context_.queues.Measure(Footprint::Of(victim.place.allocation, info)),
          -sign);
    return;
  }
  if (!pod.batch.gang.empty()) ShortfallOf(pod).Count(pod, -sign);
  for (const DisruptionBudget* budget : context_.roster.BudgetsOf(pod))
    disruptions_[budget] += sign;
}

void Casualties::RollBackTo(size_t count) {
  for (; victims_.size() > count; victims_.pop_back()) Count(victims_.back(), -1);
}

}  // namespace berth
