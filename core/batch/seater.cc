#include "core/batch/seater.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/batch/as_planned.h"
#include "core/batch/queue_rules.h"

namespace berth {
namespace {

// Each reprieve replays the whole unit, so this bounds members times victims squared.
constexpr size_t kMaxReprieveWork = 1'000'000;

}  // namespace

void Seater::RollBackTo(Mark mark) {
  if (casualties_.victims().size() > mark.victims) finder_.Forget();
  casualties_.RollBackTo(mark.victims);
  transaction_.RollBackTo(mark.steps);
}

const Domain& Seater::NodesOf(const Domain* domain) {
  if (domain != nullptr) return *domain;
  if (every_node_.empty()) {
    every_node_.resize(context_.ledger.id_limit());
    std::iota(every_node_.begin(), every_node_.end(), 0);
  }
  return every_node_;
}

std::optional<NodeId> Seater::BestInDomain(const Member& member, Evaluator& evaluator,
                                           const Domain& domain, Survey& survey) const {
  const Ledger& ledger = context_.ledger;
  const Pod& pod = *member.pod;
  const bool is_alike = survey.like != nullptr && survey.like->request == pod.request &&
                        ledger.sharing_terms().empty() && evaluator.quota_left().empty();
  survey.scores.resize(domain.size());
  std::optional<NodeId> best;
  std::pair<int64_t, int64_t> best_merit;
  for (size_t i = 0; i < domain.size(); ++i) {
    const NodeId node = domain[i];
    std::optional<int64_t>& score = survey.scores[i];
    if (!is_alike || ledger.revision(node) > survey.revision) score = evaluator.Evaluate(node);
    if (!score) continue;
    const std::optional<int64_t> crowd = survey.crowding.At(member, node);
    if (!crowd) continue;
    const std::pair merit(-*crowd, *score);
    if ((best && merit <= best_merit) || member.RulesOut(ledger.info(node))) continue;
    best = node;
    best_merit = merit;
  }
  survey.like = &pod;
  survey.revision = ledger.revision();
  return best;
}

std::optional<NodeId> Seater::PlaceInFreeRoom(const Member& member, const Domain* domain,
                                              Survey& survey) {
  Placer& placer = context_.placer;
  Evaluator evaluator = placer.EvaluatorFor(*member.pod);
  std::optional<NodeId> node;
  if (domain != nullptr || !member.spreads.empty()) {
    node = BestInDomain(member, evaluator, NodesOf(domain), survey);
  } else {
    const size_t limit = 1 + (member.except_nodes != nullptr ? member.except_nodes->size() : 0);
    for (const ScoredNode& scored : placer.Best(evaluator, {}, limit)) {
      if (member.RulesOut(context_.ledger.info(scored.node))) continue;
      node = scored.node;
      break;
    }
  }
  if (!node) return std::nullopt;
  return Book(member, evaluator, *node, [&](NodeId other) {
    return (domain == nullptr || std::ranges::binary_search(*domain, other)) &&
           !member.RulesOut(context_.ledger.info(other)) && survey.crowding.At(member, other);
  });
}

// Books the member on the node that its policy chose, unless only another place is within its
// queue's limit.
NodeId Seater::Book(const Member& member, Evaluator& evaluator, NodeId chosen,
                    absl::FunctionRef<bool(NodeId)> allowed) {
  const auto& [settings, ledger, placer, queues, topology, roster, now] = context_;
  Placed place{chosen, placer.AllocationOn(member.pod, evaluator, chosen)};
  if (CostDependsOnResidents(*member.pod, queues, ledger) &&
      CheckQueue(*member.pod, &place, queues, ledger)) {
    place =
        FindAffordablePlace(member.pod, chosen, allowed, settings, queues, ledger).value_or(place);
  }
  transaction_.Add(place.node, std::move(place.allocation));
  return place.node;
}

bool Seater::PlaceOn(const Member& member, NodeId node) {
  Evaluator evaluator = context_.placer.EvaluatorFor(*member.pod);
  const std::string* name = &context_.ledger.info(node).name();
  if (context_.placer.Best(evaluator, {&name, 1}, 1).empty()) return false;
  Book(member, evaluator, node, [](NodeId) { return false; });
  return true;
}

std::optional<NodeId> Seater::PlaceByEviction(const Unit& unit, const Member& member,
                                              const Domain* domain, Crowding& crowding) {
  Domain open;
  if (!member.spreads.empty()) {
    std::ranges::copy_if(NodesOf(domain), std::back_inserter(open),
                         [&](NodeId node) { return crowding.At(member, node).has_value(); });
    domain = &open;
  }
  const std::optional<VictimSet> found = finder_.Find(unit.claimant, member, domain);
  if (!found) return std::nullopt;
  const Mark before = Here();
  const NodeId node = found->chosen.front().node;
  casualties_.Evict(unit.claimant, *member.pod, found->chosen);
  if (PlaceOn(member, node)) return node;
  RollBackTo(before);
  return std::nullopt;
}

std::optional<Queues::Excess> Seater::FindExcess(const Unit& unit, const Attempt& attempt) const {
  const Queues& queues = context_.queues;
  if (!unit.queue || !queues.IsLimited(*unit.queue)) return std::nullopt;
  Footprint cost;
  for (const auto& [member, node] : attempt.seated) {
    const NodeInfo& info = context_.ledger.info(node);
    const Pod* pod = member->pod.get();
    cost.Add(Footprint::Of(info.allocations().at(pod), info));
    // Each as if it were alone on its cards. The limit itself is held against the books.
    cost.Add(Footprint::OfClosedCards(info, [&](const Pod& other) { return &other == pod; }));
  }
  return queues.FindExcess(*unit.queue, queues.Measure(cost), queues.None(),
                           context_.ledger.queues());
}

Seater::Attempt Seater::SeatInHeldRoom(const Unit& unit, absl::Span<const Placed> held) {
  Attempt attempt;
  if (held.empty()) return attempt;
  absl::flat_hash_map<std::string_view, const Member*> members;
  for (const Member* member : unit.candidates) members[member->pod->key] = member;
  const Mark start = Here();
  Shortfall shortfall = unit.shortfall;
  for (const Placed& planned : held) {
    const Member* member = members[planned.allocation.pod->key];
    if (member == nullptr || member->RulesOut(context_.ledger.info(planned.node))) break;
    std::optional<Placed> place =
        FitAsPlanned(member->pod, planned, context_.settings, context_.ledger);
    if (!place) break;
    transaction_.Add(place->node, std::move(place->allocation));
    attempt.seated.push_back({member, planned.node});
    shortfall.Count(*member->pod, 1);
  }
  attempt.succeeded = shortfall.missing() <= 0 && !FindExcess(unit, attempt);
  if (attempt.succeeded) return attempt;
  RollBackTo(start);
  return {};
}

// Evicts the cheapest pod from `next` on that counts towards the limit.
bool Seater::EvictForLimit(const Unit& unit, const Queues::Excess& excess, size_t& next) {
  const Ledger& ledger = context_.ledger;
  if (!by_cost_) {
    by_cost_.emplace();
    for (NodeId node = 0; node < ledger.id_limit(); ++node) {
      for (const auto& [pod, allocation] : ledger.info(node).allocations()) {
        if (pod->bound && pod->batch.evictable) by_cost_->push_back({pod, node});
      }
    }
    for (const Victim& victim : casualties_.victims()) {
      by_cost_->push_back({victim.place.allocation.pod.get(), victim.place.node});
    }
    std::ranges::sort(*by_cost_, [&](const Holder& a, const Holder& b) {
      return std::forward_as_tuple(casualties_.LeastCostOf(*a.pod), b.pod->created, b.pod->key) <
             std::forward_as_tuple(casualties_.LeastCostOf(*b.pod), a.pod->created, a.pod->key);
    });
  }
  for (; next < by_cost_->size(); ++next) {
    const Holder holder = (*by_cost_)[next];
    const Pod& pod = *holder.pod;
    if (casualties_.IsEvicted(pod) || !casualties_.MayEvict(unit.claimant, pod)) continue;
    const NodeInfo& info = ledger.info(holder.node);
    const std::optional<QueueId> queue = context_.queues.Find(pod.batch.queue);
    if (!queue || !context_.queues.IsWithin(*queue, excess.queue) ||
        Footprint::Of(info.allocations().at(&pod), info)
                .Get(*context_.queues.resources()[excess.resource]) == 0 ||
        !casualties_.CostOf(unit.claimant, {holder})) {
      continue;
    }
    casualties_.Evict(unit.claimant, *unit.claimant.pod, {holder});
    return true;
  }
  return false;
}

// Whether the members fit with only these victims, on the same nodes where they can. It moves the
// others in `attempt`.
bool Seater::Replay(const Unit& unit, const Domain* domain, absl::Span<const Holder> victims,
                    Attempt& attempt) {
  for (const Holder& victim : victims) {
    if (casualties_.IsEvicted(*victim.pod)) continue;
    if (!casualties_.CostOf(unit.claimant, {victim})) return false;
    const auto neighbour = std::ranges::find(attempt.seated, victim.node, &Seated::node);
    const Pod& beneficiary =
        neighbour == attempt.seated.end() ? *unit.claimant.pod : *neighbour->member->pod;
    casualties_.Evict(unit.claimant, beneficiary, {victim});
  }
  std::vector<Seated*> displaced;
  Survey survey{Crowding(context_.ledger)};
  for (Seated& seated : attempt.seated) {
    if (PlaceOn(*seated.member, seated.node)) {
      survey.crowding.Add(*seated.member, seated.node);
    } else {
      displaced.push_back(&seated);
    }
  }
  for (Seated* seated : displaced) {
    const std::optional<NodeId> node = PlaceInFreeRoom(*seated->member, domain, survey);
    if (!node) return false;
    seated->node = *node;
    survey.crowding.Add(*seated->member, *node);
  }
  return !FindExcess(unit, attempt);
}

// What was evicted for one member or one limit may have been made needless by a later eviction.
void Seater::Reprieve(const Unit& unit, const Domain* domain, Mark start, Attempt& attempt) {
  std::vector<Holder> needed;
  for (const Victim& victim : casualties_.victims().subspan(start.victims)) {
    if (victim.was_chosen) needed.push_back({victim.place.allocation.pod.get(), victim.place.node});
  }
  if (needed.size() < 2 ||
      needed.size() * (needed.size() + attempt.seated.size()) > kMaxReprieveWork)
    return;

  // A copy of the outcome, to fall back on should another order of cards not work out.
  const std::vector<Victim> victims(casualties_.victims().begin() + start.victims,
                                    casualties_.victims().end());
  std::vector<Placed> places;
  places.reserve(attempt.seated.size());
  for (const auto& [member, node] : attempt.seated) {
    places.push_back({node, context_.ledger.info(node).allocations().at(member->pod.get())});
  }
  std::vector<Holder> dearest_first = needed;
  std::ranges::stable_sort(dearest_first, std::greater(),
                           [&](const Holder& h) { return casualties_.LeastCostOf(*h.pod); });
  const size_t before = needed.size();
  for (const Holder& spared : dearest_first) {
    std::vector<Holder> others = needed;
    std::erase_if(others, [&](const Holder& other) { return other.pod == spared.pod; });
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
  for (const Victim& victim : victims) casualties_.Redo(victim);
  for (Placed& place : places) transaction_.Add(place.node, std::move(place.allocation));
}

// Returns the members that count and found no place.
std::vector<const Member*> Seater::Sweep(const Unit& unit,
                                         const std::vector<const Member*>& members,
                                         const Domain* domain, Effort effort, Shortfall& shortfall,
                                         Attempt& attempt) {
  std::vector<const Member*> left;
  Survey survey{Crowding(context_.ledger)};
  for (const auto& [member, node] : attempt.seated) survey.crowding.Add(*member, node);
  for (size_t i = 0; i < members.size() && shortfall.missing() > 0; ++i) {
    const Member& member = *members[i];
    if (!shortfall.Needs(*member.pod)) continue;
    std::optional<NodeId> node = PlaceInFreeRoom(member, domain, survey);
    if (!node && effort == Effort::kEvicting)
      node = PlaceByEviction(unit, member, domain, survey.crowding);
    if (node) {
      survey.crowding.Add(member, *node);
      attempt.seated.push_back({&member, *node});
      shortfall.Count(*member.pod, 1);
      continue;
    }
    left.push_back(&member);
    if (effort != Effort::kBeforeEvicting &&
        std::cmp_less(members.size() - i - 1, shortfall.missing()))
      break;
  }
  return left;
}

Seater::Attempt Seater::Place(const Unit& unit, const Domain* domain, bool may_evict) {
  const Mark start = Here();
  Attempt attempt;
  Shortfall shortfall = unit.shortfall;
  // Members that fit as things stand go first, so that the fewest must evict.
  std::vector<const Member*> left =
      Sweep(unit, unit.candidates, domain,
            may_evict ? Effort::kBeforeEvicting : Effort::kFreeRoomOnly, shortfall, attempt);
  if (may_evict) left = Sweep(unit, left, domain, Effort::kEvicting, shortfall, attempt);
  if (shortfall.missing() > 0) {
    attempt.misfit = left.empty() ? unit.candidates.front() : left.front();
    return attempt;
  }

  const size_t evicted_for_room = casualties_.victims().size();
  size_t next = 0;
  while ((attempt.excess = FindExcess(unit, attempt))) {
    if (!may_evict || !EvictForLimit(unit, *attempt.excess, next)) return attempt;
  }
  if (attempt.seated.size() > 1 || casualties_.victims().size() > evicted_for_room) {
    Reprieve(unit, domain, start, attempt);
  }
  for (const Victim& victim : casualties_.victims().subspan(start.victims)) {
    attempt.cost += casualties_.LeastCostOf(*victim.place.allocation.pod);
  }
  attempt.succeeded = true;
  return attempt;
}

}  // namespace berth
