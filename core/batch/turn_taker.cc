#include "core/batch/turn_taker.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/batch/followers.h"

namespace berth {

// Where the unit may keep within its limits, if the cheapest room did not: on cards that its queue
// can pay for, or beside the victims of its own side. Empty if there is no such choice.
Domain TurnTaker::OtherNodesFor(const Unit& unit) const {
  const Preemptor& preemptor = unit.preemptor;
  const Queues& queues = context_.queues;
  const absl::flat_hash_set<NodeId> dear = FindDearNodes(unit, context_);
  if (dear.empty() && !preemptor.must_settle) return {};
  QueueId side = preemptor.queue;
  while (preemptor.must_settle && queues[side].parent != preemptor.scope)
    side = queues[side].parent;
  const auto is_own_victim = [&](const auto& entry) {
    const std::optional<QueueId> queue = queues.Find(entry.first->batch.queue);
    return queue && queues.IsWithin(*queue, side) && preemption_.MayEvict(preemptor, *entry.first);
  };

  Domain nodes;
  for (NodeId node = 0; node < context_.ledger.id_limit(); ++node) {
    const NodeInfo& info = context_.ledger.info(node);
    if (info.present() && !dear.contains(node) &&
        (!preemptor.must_settle || std::ranges::any_of(info.allocations(), is_own_victim)))
      nodes.push_back(node);
  }
  return nodes;
}

TurnTaker::Attempt TurnTaker::PlaceWithRights(const Unit& unit, GangPlacer& placer,
                                              GangAllocator::Mark start) {
  allocator_.RollBackTo(start);
  if (!unit.preemptor.any() && FindExcess(unit, context_) &&
      !CostDependsOnResidents(unit, context_))
    return {};
  Attempt attempt = PlaceWithinLimits(unit, placer, start);
  const auto is_sound = [&](const Attempt& one) {
    return one.succeeded && !allocator_.ReclaimsToBorrow(unit, start, one);
  };
  if (!unit.preemptor.by_reclaim || !context_.queues.counts_models() || is_sound(attempt) ||
      attempt.unfit != nullptr)
    return attempt;

  // The cheapest room was on a model that its queue is not owed.
  allocator_.RollBackTo(start);
  allocator_.KeepToOwedModels(true);
  attempt = PlaceWithinLimits(unit, placer, start);
  allocator_.KeepToOwedModels(false);
  if (is_sound(attempt)) return attempt;
  Unit without_reclaim = unit;
  without_reclaim.preemptor.by_reclaim = without_reclaim.preemptor.must_settle = false;
  return PlaceWithRights(without_reclaim, placer, start);
}

TurnTaker::Attempt TurnTaker::PlaceWithinLimits(const Unit& unit, GangPlacer& placer,
                                                GangAllocator::Mark start) {
  const auto place_within = [&](const Domain* nodes) -> Attempt {
    Attempt attempt = allocator_.BreakFewestJobs(
        [&] { return nodes == nullptr ? placer.Place(unit) : placer.PlaceWithin(unit, *nodes); });
    if (attempt.succeeded && allocator_.EvictsOnlyToSettle(unit, start, attempt)) return {};
    return attempt;
  };
  Attempt attempt = place_within(nullptr);
  // Later alternatives of its DRA requests may cost its queue less.
  for (size_t combination = 1;
       !attempt.succeeded && attempt.excess && combination < CountCombinations(unit);
       ++combination) {
    allocator_.RollBackTo(start);
    allocator_.SetCombination(combination);
    attempt = place_within(nullptr);
    allocator_.SetCombination(0);
  }
  if (attempt.succeeded || attempt.unfit != nullptr) return attempt;

  // An attempt that failed on a limit need not stay in the ledger to be explained.
  allocator_.RollBackTo(start);
  // Evictions for a limit come after all members have places, which may all be of one model.
  if (unit.preemptor.by_priority && unit.payer && unit.payer->models.size() > 1 &&
      context_.queues.names_models()) {
    allocator_.KeepToAffordableModels(true);
    Attempt spread = place_within(nullptr);
    allocator_.KeepToAffordableModels(false);
    if (spread.succeeded) return spread;
    allocator_.RollBackTo(start);
  }
  const Domain nodes = OtherNodesFor(unit);
  if (nodes.empty()) return attempt;
  Attempt other = place_within(&nodes);
  return other.succeeded ? other : attempt;
}

TurnTaker::Attempt TurnTaker::Place(Unit& unit, const UnitSets& sets,
                                    absl::Span<const Preemptor> wider, GangPlacer& placer) {
  const GangAllocator::Mark start = allocator_.Here();
  // Units that are alike fail alike, and it takes long to find that out.
  std::optional<Kind> kind;
  if (!wider.empty() && wider.back().must_settle && sets.first_choice.topology == nullptr &&
      sets.first_choice.parts.empty() && IsPlain(unit, context_.ledger)) {
    kind = {{}, unit.missing.count(), unit.preemptor.queue, unit.preemptor.priority};
    for (const Member* member : unit.candidates)
      std::get<0>(*kind).push_back(member->pod->request.get());
  }
  while (kind && unsettled_.contains(*kind) && !wider.empty() && wider.back().must_settle)
    wider.remove_suffix(1);

  Attempt attempt = PlaceWithRights(unit, placer, start);
  Preemptor settled = unit.preemptor;
  for (size_t i = 0; !attempt.succeeded && i < wider.size(); ++i) {
    unit.preemptor = wider[i];
    if (!unit.preemptor.must_settle) settled = unit.preemptor;
    attempt = PlaceWithRights(unit, placer, start);
  }
  if (attempt.succeeded) {
    unsettled_.clear();
    allocator_.SpareOutranked(unit, start, attempt);
  } else if (unit.preemptor.must_settle) {
    if (kind) unsettled_.insert(*std::move(kind));
    // A share that it could not keep to is not why it waits.
    unit.preemptor = std::move(settled);
    attempt = PlaceWithRights(unit, placer, start);
  }
  return attempt;
}

std::optional<TurnTaker::Attempt> TurnTaker::PlaceWithFollowers(const Unit& unit, const Gang* gang,
                                                                std::vector<Preemptor> wider) {
  // The gang has a promise, and has not started.
  if (!unit.payer || unit.payer->least.empty()) return std::nullopt;
  std::vector<const Member*> members = MissingMembers(unit.missing).TakeFrom(unit.candidates);
  const std::vector<Member> stand_ins = StandInsFor(members);
  if (stand_ins.empty()) return std::nullopt;
  for (const Member& stand_in : stand_ins) members.push_back(&stand_in);
  SortHardestFirst(members, context_.ledger.volumes());
  Unit whole = unit.Part(std::move(members));
  // Once they exist, the gang has their priority if that is lower.
  whole.preemptor.priority =
      std::min(unit.preemptor.priority, stand_ins.front().pod->batch.priority);
  if (!stand_ins.front().pod->batch.may_evict) {
    whole.preemptor = {whole.preemptor.pod, whole.preemptor.priority};
    wider.clear();
  }
  for (Preemptor& preemptor : wider) preemptor.priority = whole.preemptor.priority;

  const GangAllocator::Mark start = allocator_.Here();
  const UnitSets sets(whole, gang, {}, context_.ledger);
  GangPlacer placer(context_, sets, allocator_);
  Attempt attempt = Place(whole, sets, wider, placer);
  if (!attempt.succeeded) {
    allocator_.RollBackTo(start);
    return Attempt();
  }
  Unit leaders = unit;
  leaders.preemptor = whole.preemptor;
  allocator_.LeaveOutStandIns(leaders, start, attempt);
  return attempt;
}

}  // namespace berth
