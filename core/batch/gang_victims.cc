// The part of `GangAllocator` that looks again at a unit's victims, to spare some or choose others.

#include <algorithm>
#include <functional>
#include <string>
#include <utility>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_set.h"
#include "core/batch/gang_allocator.h"

namespace berth {
namespace {

constexpr size_t kMaxVictimTries = 12;
// A search for larger victims may visit every node.
constexpr int kMaxFruitlessSearches = 16;

// Each reprieve places the whole unit again, so this limits members times victims squared.
constexpr size_t kMaxReprieveWork = 1'000'000;

}  // namespace

// Whether the members fit with only these victims, on the same nodes where they can. It moves the
// others in `attempt`.
bool GangAllocator::Replay(const Unit& unit, const Domain* domain,
                           absl::Span<const AssignedPod> victims, Attempt& attempt) {
  for (const AssignedPod& victim : victims) {
    if (preemption_.IsEvicted(*victim.pod)) continue;
    if (!preemption_.CostOf(unit.preemptor, {victim})) return false;
    const auto neighbour = std::ranges::find(attempt.placed, victim.node, &PlacedMember::node);
    const Pod& beneficiary =
        neighbour == attempt.placed.end() ? *unit.preemptor.pod : *neighbour->member->pod;
    preemption_.Evict(unit.preemptor, beneficiary, {victim});
  }
  std::vector<const Member*> displaced;
  for (const PlacedMember& placed : std::exchange(attempt.placed, {})) {
    if (PlaceOn(*placed.member, placed.node)) {
      attempt.placed.push_back(placed);
    } else {
      displaced.push_back(placed.member);
    }
  }
  DomainScores scores_seen;
  const bool order_matters = OrderMatters(displaced);
  bool has_failed = false;
  PlaceInPasses(displaced, [&](const Member* member) {
    if (has_failed && !order_matters) return false;
    const std::optional<NodeId> node = PlaceInFreeRoom(*member, domain, scores_seen);
    if (node) attempt.placed.push_back({member, *node});
    has_failed |= !node;
    return node.has_value();
  });
  if (!displaced.empty()) return false;
  return !FindExcess(unit, attempt);
}

std::vector<AssignedPod> GangAllocator::ChosenSince(Mark start) const {
  std::vector<AssignedPod> chosen;
  for (const Victim& victim : preemption_.victims().subspan(start.victims)) {
    if (victim.was_chosen) chosen.push_back({victim.place.allocation.pod.get(), victim.place.node});
  }
  return chosen;
}

// Spares each victim that a later eviction has made unnecessary.
void GangAllocator::Reprieve(const Unit& unit, const Domain* domain, Mark start, Attempt& attempt) {
  std::vector<AssignedPod> needed = ChosenSince(start);
  if (needed.empty() || needed.size() * (needed.size() + attempt.placed.size()) > kMaxReprieveWork)
    return;

  // Save the result, to restore it if a retry picks other cards and fails.
  const std::vector<Victim> victims(preemption_.victims().begin() + start.victims,
                                    preemption_.victims().end());
  std::vector<Placement> places;
  places.reserve(attempt.placed.size());
  for (const auto& [member, node] : attempt.placed) {
    places.push_back({node, context_.ledger.info(node).allocations().at(member->pod.get())});
  }
  std::vector<AssignedPod> dearest_first = needed;
  std::ranges::stable_sort(dearest_first, std::greater(),
                           [&](const AssignedPod& h) { return preemption_.LeastCostOf(*h.pod); });
  const size_t before = needed.size();
  for (const AssignedPod& spared : dearest_first) {
    std::vector<AssignedPod> others = needed;
    std::erase_if(others, [&](const AssignedPod& other) { return other.pod == spared.pod; });
    RollBackTo(start);
    Attempt replayed = attempt;
    if (Replay(unit, domain, others, replayed)) needed = std::move(others);
  }
  RollBackTo(start);
  if (Attempt replayed = attempt;
      needed.size() < before && Replay(unit, domain, needed, replayed)) {
    attempt = std::move(replayed);
    return;
  }
  RollBackTo(start);
  for (const Victim& victim : victims) preemption_.Redo(victim);
  for (Placement& place : places) transaction_.Add(place.node, std::move(place.allocation));
}

void GangAllocator::Reprieve(const Unit& unit, Mark start, Attempt& attempt) {
  const Domain nowhere_else;
  Reprieve(unit, &nowhere_else, start, attempt);
  attempt.cost = preemption_.CostSince(start.victims);
}

void GangAllocator::LeaveOutStandIns(const Unit& unit, Mark start, Attempt& attempt) {
  const auto others = std::ranges::stable_partition(
      attempt.placed, [](const PlacedMember& one) { return !one.member->pod->batch.is_stand_in; });
  const std::vector<PlacedMember> stand_ins(others.begin(), others.end());
  attempt.placed.erase(others.begin(), others.end());
  Reprieve(unit, start, attempt);
  for (const auto& [member, node] : stand_ins) {
    const Pod* pod = member->pod.get();
    if (context_.ledger.info(node).allocations().contains(pod) || PlaceOn(*member, node))
      preemption_.NotePlanned({node, context_.ledger.info(node).allocations().at(pod)});
  }
}

void GangAllocator::SpareOutranked(Unit unit, Mark start, Attempt& attempt) {
  if (!unit.payer) return;
  absl::btree_set<std::string> gangs;
  for (const Victim& victim : preemption_.victims().subspan(start.victims)) {
    const BatchSpec& batch = victim.place.allocation.pod->batch;
    if (victim.rule == v1::Eviction::RULE_PRIORITY &&
        context_.ledger.queues().MinResourcesOf(batch.gang) != nullptr)
      gangs.insert(batch.gang);
  }
  if (std::exchange(unit.payer->may_borrow, true) && gangs.empty()) return;
  unit.payer->outranked.assign(gangs.begin(), gangs.end());
  Reprieve(unit, start, attempt);
}

bool GangAllocator::EvictsOnlyToSettle(const Unit& unit, Mark start, Attempt& attempt) {
  if (!unit.preemptor.must_settle) return false;
  Unit unsettled = unit;
  unsettled.preemptor.must_settle = false;
  const size_t victims = preemption_.victims().size();
  Reprieve(unsettled, start, attempt);
  return preemption_.victims().size() < victims;
}

GangAllocator::Attempt GangAllocator::BreakFewestJobs(absl::FunctionRef<Attempt()> place) {
  const Mark start = Here();
  Attempt attempt = place();
  if (!attempt.succeeded || attempt.cost.broken_jobs < 2 || attempt.placed.size() < 2 ||
      fruitless_searches_ == kMaxFruitlessSearches)
    return attempt;

  int64_t cards = 0;
  for (const Victim& victim : preemption_.victims().subspan(start.victims))
    cards += victim.breaks_job ? preemption_.CardsOfJob(*victim.place.allocation.pod) : 0;
  const auto place_sparing_below = [&](int64_t least) {
    RollBackTo(start);
    preemption_.SetAsideJobsBelow(least);
    finder_.Forget();
    return place();
  };
  // Fewer jobs free as many cards only if some are larger than the mean of these.
  EvictionCost best_cost = attempt.cost;
  int64_t best = 0;
  const int64_t mean = cards / attempt.cost.broken_jobs;
  for (int64_t least = cards; least > mean && best_cost.broken_jobs > 1; least /= 2) {
    const Attempt other = place_sparing_below(least);
    if (!other.succeeded || other.cost >= best_cost) continue;
    best_cost = other.cost;
    best = least;
  }
  fruitless_searches_ += best == 0 ? 1 : 0;
  attempt = place_sparing_below(best);
  preemption_.SetAsideJobsBelow(0);
  finder_.Forget();
  return attempt;
}

GangAllocator::Attempt GangAllocator::RetryWithOtherVictims(absl::FunctionRef<Attempt()> place) {
  using Pods = absl::flat_hash_set<const Pod*>;
  const Mark start = Here();
  // What each try sets aside. A failure adds tries without all of its victims, and without each.
  std::vector<Pods> tries(1);
  for (size_t i = 0;; ++i) {
    const int64_t shortfalls = preemption_.shortfalls();
    Attempt attempt = place();
    if (!attempt.succeeded && preemption_.shortfalls() > shortfalls) {
      const std::vector<AssignedPod> chosen = ChosenSince(start);
      const auto add = [&](absl::Span<const AssignedPod> victims) {
        Pods pods = tries[i];
        for (const AssignedPod& victim : victims) pods.insert(victim.pod);
        tries.push_back(std::move(pods));
      };
      if (chosen.size() > 1) add(chosen);
      for (size_t j = 0; j < chosen.size() && tries.size() < kMaxVictimTries; ++j) add({chosen[j]});
    }
    if (attempt.succeeded || i + 1 == std::min(tries.size(), kMaxVictimTries)) {
      if (i > 0) SetAside({});
      return attempt;
    }
    RollBackTo(start);
    SetAside(tries[i + 1]);
  }
}

void GangAllocator::SetAside(absl::flat_hash_set<const Pod*> pods) {
  preemption_.SetAside(std::move(pods));
  finder_.Forget();
}

}  // namespace berth
