#include "core/batch/gang_allocator.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/batch/cost_estimator.h"
#include "core/batch/queue_rules.h"
#include "core/batch/victim_search.h"
#include "core/fit/cluster_rules.h"
#include "core/ledger/allocation.h"
#include "core/ledger/footprint.h"
#include "core/placement/as_planned.h"
#include "core/placement/placer.h"
#include "core/placement/scored_node.h"

namespace berth {
namespace {

constexpr size_t kLargeDomain = 64;
constexpr int kMaxNodesTried = 16;

// The pod, and the others that must go before its claims give back any of the resource.
std::vector<AssignedPod> WithSharers(const AssignedPod& first, const Resource& resource,
                                     const Ledger& ledger) {
  std::vector<AssignedPod> pods = {first};
  if (first.pod->claims.empty() || first.pod->request->launch.Get(resource) > 0) return pods;
  for (const ClaimUse& use : ledger.info(first.node).allocations().at(first.pod).claims) {
    for (const auto& [node, occupant] : ledger.claims().UsersOf(*use.claim)) {
      if (use.pays && !occupant.is_reservation() &&
          std::ranges::count(pods, occupant.pod, &AssignedPod::pod) == 0)
        pods.push_back({occupant.pod, node});
    }
  }
  return pods;
}

}  // namespace

void GangAllocator::RollBackTo(Mark mark) {
  if (preemption_.victims().size() > mark.victims) finder_.Forget();
  preemption_.RollBackTo(mark.victims);
  transaction_.RollBackTo(mark.steps);
}

std::optional<NodeId> GangAllocator::BestInDomain(const Member& member, const Evaluator& evaluator,
                                                  const Domain& domain,
                                                  DomainScores& scores_seen) const {
  const Ledger& ledger = context_.ledger;
  const Pod& pod = *member.pod;
  const bool is_alike = scores_seen.like != nullptr && scores_seen.like->request == pod.request &&
                        ledger.sharing_terms().empty() && evaluator.filter().quota_left().empty() &&
                        scores_seen.ranks == evaluator.ranks();
  scores_seen.scores.resize(domain.size());
  std::vector<ScoredNode> candidates;
  for (size_t i = 0; i < domain.size(); ++i) {
    const NodeId node = domain[i];
    std::optional<int64_t>& score = scores_seen.scores[i];
    if (!is_alike || ledger.revision(node) > scores_seen.revision) score = evaluator.Evaluate(node);
    if (score && !member.RulesOut(ledger.info(node))) candidates.push_back({node, *score});
  }
  scores_seen.like = &pod;
  scores_seen.ranks = evaluator.ranks();
  scores_seen.revision = ledger.revision();
  const std::vector<ScoredNode> best = evaluator.Choose(std::move(candidates), 1);
  return best.empty() ? std::nullopt : std::optional(best.front().node);
}

std::optional<NodeId> GangAllocator::PlaceInFreeRoom(const Member& member, const Domain* domain,
                                                     DomainScores& scores_seen) {
  Placer& placer = context_.placer;
  const Evaluator evaluator =
      placer.EvaluatorFor(*member.pod, ClusterRules::Scope::kAll,
                          RankModels(*member.pod, context_.queues, context_.ledger));
  std::optional<NodeId> node;
  // The index finds the best of all nodes at once, and in a large domain that is often inside.
  const bool is_large = domain != nullptr && domain->size() > kLargeDomain &&
                        std::ssize(*domain) * 2 > context_.ledger.id_limit();
  if (domain == nullptr || is_large) {
    size_t limit = 1 + (member.except_nodes != nullptr ? member.except_nodes->size() : 0);
    if (!member.except_models.empty()) limit = kMaxNodes;
    for (const ScoredNode& scored : placer.Best(evaluator, {}, limit)) {
      if (member.RulesOut(context_.ledger.info(scored.node))) continue;
      node = scored.node;
      break;
    }
  }
  if (domain != nullptr && (!is_large || (node && !std::ranges::binary_search(*domain, *node))))
    node = BestInDomain(member, evaluator, *domain, scores_seen);
  if (!node) return std::nullopt;
  return Allocate(member, evaluator, *node, [&](NodeId other) {
    return (domain == nullptr || std::ranges::binary_search(*domain, other)) &&
           !member.RulesOut(context_.ledger.info(other));
  });
}

// Allocates the member on the node that its policy chose, or elsewhere if only that keeps its queue
// within its limit.
NodeId GangAllocator::Allocate(const Member& member, const Evaluator& evaluator, NodeId chosen,
                               absl::FunctionRef<bool(NodeId)> allowed) {
  const auto& [settings, ledger, placer, queues, topology, lister, now, reserve_from] = context_;
  Placement place{chosen, placer.AllocationOn(member.pod, evaluator, chosen)};
  if (combination_ > 0) {
    ClaimContext claims = ClaimContext::Of(*member.pod, ledger);
    claims.combination = combination_;
    place = NodeFilter(settings, evaluator.filter().quota_left(), ClusterRules(), std::move(claims),
                       *member.pod)
                .Place(member.pod, ledger.info(chosen))
                .value_or(place);
  }
  if (CostDependsOnPlace(*member.pod, queues, ledger) &&
      CheckQueue(*member.pod, &place, queues, ledger)) {
    place =
        FindAffordablePlace(member.pod, chosen, allowed, settings, queues, ledger).value_or(place);
  }
  transaction_.Add(place.node, std::move(place.allocation));
  return place.node;
}

bool GangAllocator::PlaceOn(const Member& member, NodeId node) {
  const Evaluator evaluator = context_.placer.EvaluatorFor(*member.pod);
  if (evaluator.filter().Check(context_.ledger.info(node)) == nullptr) return false;
  Allocate(member, evaluator, node, [](NodeId) { return false; });
  return true;
}

std::optional<NodeId> GangAllocator::PlaceByEviction(const Unit& unit, const Member& member,
                                                     const Domain* domain) {
  const Mark before = Here();
  Member rest = member;
  absl::flat_hash_set<std::string> tried;
  for (int i = 0; i < kMaxNodesTried; ++i) {
    const std::optional<VictimSet> found = finder_.Find(unit.preemptor, rest, domain);
    if (!found) break;
    const NodeId node = found->node;
    preemption_.Evict(unit.preemptor, *member.pod, found->chosen);
    if (PlaceOn(member, node)) return node;
    // The rest of a victim's gang has gone too, and the member needed one of those.
    RollBackTo(before);
    if (i == 0 && member.except_nodes != nullptr) tried = *member.except_nodes;
    tried.insert(context_.ledger.info(node).name());
    rest.except_nodes = &tried;
  }
  return std::nullopt;
}

Footprint GangAllocator::CostOf(const Attempt& attempt) const {
  Footprint cost;
  for (const auto& [member, node] : attempt.placed) {
    const NodeInfo& info = context_.ledger.info(node);
    const Pod* pod = member->pod.get();
    cost.Add(Footprint::Of(info.allocations().at(pod), info));
    // Count each pod as if it were alone on its cards. The limit itself is checked on the ledger.
    cost.Add(
        Footprint::OfClosedCards(info, [&](const Occupant& other) { return other.pod == pod; }));
  }
  return cost;
}

bool GangAllocator::ReclaimsToBorrow(const Unit& unit, Mark start, const Attempt& attempt) const {
  return context_.queues.counts_models() &&
         std::ranges::count(preemption_.victims().subspan(start.victims),
                            v1::Eviction::RULE_RECLAIM, &Victim::rule) > 0 &&
         preemption_.BorrowsCards(unit.preemptor, CostOf(attempt), false);
}

Member GangAllocator::WithOwedModels(const Unit& unit, Member member) const {
  if (!keeps_to_owed_models_) return member;
  for (const auto& [model, cost] :
       CostEstimator(context_.queues, context_.ledger).ByModel(*member.pod)) {
    if (preemption_.BorrowsCards(unit.preemptor, cost, true))
      member.except_models.push_back(model.get());
  }
  return member;
}

Member GangAllocator::WithAffordableModels(const Unit& unit, Member member) const {
  const Queues& queues = context_.queues;
  if (!keeps_to_affordable_models_) return member;
  const QueueUsage& usage = context_.ledger.queues();
  const Queues::Payer payer{unit.payer->leaf, unit.payer->may_borrow};
  Amounts freed = queues.None();
  AddTo(freed,
        queues.Measure(usage.EvictableBelow(queues[payer.leaf].spec.name, unit.preemptor.priority)),
        -1);
  std::vector<Amounts> counted;
  queues.AddUpTheTree(payer.leaf, freed, counted);
  for (const auto& [model, cost] : CostEstimator(queues, context_.ledger).ByModel(*member.pod)) {
    if (queues.FindExcess(payer, queues.Measure(cost), Queues::Pods::kPending, usage, counted))
      member.except_models.push_back(model.get());
  }
  return member;
}

std::optional<Queues::Excess> GangAllocator::FindExcess(const Unit& unit,
                                                        const Attempt& attempt) const {
  const Queues& queues = context_.queues;
  if (auto unsettled = preemption_.FindUnsettled(unit.preemptor); unsettled || !unit.payer)
    return unsettled;
  return queues.FindExcess(*unit.payer, queues.Measure(CostOf(attempt)), Queues::Pods::kAllocated,
                           context_.ledger.queues());
}

GangAllocator::Attempt GangAllocator::PlaceAsReserved(const Unit& unit,
                                                      const Reservation* reservation) {
  Attempt attempt;
  if (reservation == nullptr) return attempt;
  const Mark start = Here();
  MissingMembers missing = unit.missing;
  std::vector<const Member*> left = unit.candidates;
  PlaceInPasses(left, [&](const Member* member) {
    const Placement* planned = reservation->Find(member->pod->key);
    if (planned == nullptr || member->RulesOut(context_.ledger.info(planned->node))) return false;
    std::optional<Placement> place = FitAsPlanned(member->pod, *planned, context_.settings,
                                                  context_.ledger, ClusterRules::Scope::kAll);
    if (!place) return false;
    transaction_.Add(place->node, std::move(place->allocation));
    attempt.placed.push_back({member, planned->node});
    missing.Count(*member->pod, 1);
    return true;
  });
  const auto lacks_others = [&](const PlacedMember& placed) {
    return missing.MissingFromSubGroupOf(*placed.member->pod) > 0;
  };
  attempt.succeeded = missing.count() <= 0 && std::ranges::none_of(attempt.placed, lacks_others) &&
                      !FindExcess(unit, attempt);
  if (attempt.succeeded) return attempt;
  RollBackTo(start);
  return {};
}

void GangAllocator::ListByCost() {
  const Ledger& ledger = context_.ledger;
  by_cost_.emplace();
  for (NodeId node = 0; node < ledger.id_limit(); ++node) {
    for (const auto& [pod, allocation] : ledger.info(node).allocations()) {
      if (pod->bound && pod->batch.evictable) by_cost_->push_back({pod, node});
    }
  }
  for (const Victim& victim : preemption_.victims()) {
    by_cost_->push_back({victim.place.allocation.pod.get(), victim.place.node});
  }
  std::vector<std::pair<EvictionCost, AssignedPod>> priced;
  for (const AssignedPod& pod : *by_cost_)
    priced.emplace_back(preemption_.LeastCostOf(*pod.pod), pod);
  std::ranges::sort(priced, [](const auto& a, const auto& b) {
    return std::tie(a.first, b.second.pod->created, b.second.pod->key) <
           std::tie(b.first, a.second.pod->created, a.second.pod->key);
  });
  std::ranges::copy(std::views::values(priced), by_cost_->begin());
}

// Evicts the cheapest pod from `next` on that counts towards the limit.
bool GangAllocator::EvictForLimit(const Unit& unit, const Queues::Excess& excess, size_t& next) {
  const Ledger& ledger = context_.ledger;
  if (!by_cost_) ListByCost();
  for (; next < by_cost_->size(); ++next) {
    const AssignedPod assigned_pod = (*by_cost_)[next];
    const Pod& pod = *assigned_pod.pod;
    if (preemption_.IsEvicted(pod) || !preemption_.MayEvict(unit.preemptor, pod)) continue;
    const NodeInfo& info = ledger.info(assigned_pod.node);
    const std::optional<QueueId> queue = context_.queues.Find(pod.batch.queue);
    if (!queue || !context_.queues.IsWithin(*queue, excess.queue)) continue;
    // A promise ends with the last pod of its gang.
    const bool counts = Footprint::Of(info.allocations().at(&pod), info)
                                .Get(*context_.queues.resources()[excess.resource]) > 0 ||
                        (pod.batch.queue == unit.preemptor.pod->batch.queue &&
                         ledger.queues().MinResourcesOf(pod.batch.gang) != nullptr);
    if (!counts) continue;
    const std::vector<AssignedPod> chosen =
        WithSharers(assigned_pod, *context_.queues.resources()[excess.resource], ledger);
    if (!preemption_.CostOf(unit.preemptor, chosen)) continue;
    preemption_.Evict(unit.preemptor, *unit.preemptor.pod, chosen);
    return true;
  }
  return false;
}

// Places each member that it can. Returns those that the gang needs and that found no node.
std::vector<const Member*> GangAllocator::PlaceMembers(const Unit& unit,
                                                       const std::vector<const Member*>& members,
                                                       const Domain* domain, Pass pass,
                                                       MissingMembers& missing, Attempt& attempt) {
  std::vector<const Member*> left = members;
  DomainScores scores_seen;
  const bool may_give_up = pass != Pass::kBeforeEvicting && !OrderMatters(members);
  // How many may find no node before the gang is sure to be short.
  int64_t spare = std::ssize(members) - missing.count();
  bool has_given_up = false;
  PlaceInPasses(left, [&](const Member* member) {
    const Pod& pod = *member->pod;
    if (has_given_up || missing.count() <= 0 || !missing.Needs(pod)) return false;
    const Member owed = WithAffordableModels(unit, WithOwedModels(unit, *member));
    std::optional<NodeId> node = PlaceInFreeRoom(owed, domain, scores_seen);
    if (!node && pass == Pass::kEvicting) node = PlaceByEviction(unit, owed, domain);
    if (!node) {
      has_given_up = may_give_up && --spare < 0;
      return false;
    }
    attempt.placed.push_back({member, *node});
    missing.Count(pod, 1);
    return true;
  });
  std::erase_if(left, [&](const Member* member) { return !missing.Needs(*member->pod); });
  return left;
}

GangAllocator::Attempt GangAllocator::Place(const Unit& unit, const Domain* domain,
                                            bool may_evict) {
  if (!may_evict || unit.missing.count() == 1) return PlaceOnce(unit, domain, may_evict);
  return RetryWithOtherVictims([&] { return PlaceOnce(unit, domain, true); });
}

GangAllocator::Attempt GangAllocator::PlaceOnce(const Unit& unit, const Domain* domain,
                                                bool may_evict) {
  const Mark start = Here();
  Attempt attempt;
  MissingMembers missing = unit.missing;
  // Place members on free room first, so that as few as possible need to evict.
  std::vector<const Member*> left =
      PlaceMembers(unit, unit.candidates, domain,
                   may_evict ? Pass::kBeforeEvicting : Pass::kFreeRoomOnly, missing, attempt);
  if (may_evict) left = PlaceMembers(unit, left, domain, Pass::kEvicting, missing, attempt);
  if (missing.count() > 0) {
    attempt.unfit = left.empty() ? unit.candidates.front() : left.front();
    return attempt;
  }

  if (Finish(unit, domain, may_evict, start, attempt)) return attempt;
  RollBackTo(start);
  return Place(unit, domain, false);
}

GangAllocator::Attempt GangAllocator::PlaceOnNodes(const Unit& unit,
                                                   absl::Span<const Placement> plan) {
  const Mark start = Here();
  absl::flat_hash_map<const Pod*, const Member*> members;
  for (const Member* member : unit.candidates) members[member->pod.get()] = member;
  Attempt attempt;
  for (const Placement& planned : plan) {
    const Member& member = *members.at(planned.allocation.pod.get());
    const Domain node = {planned.node};
    const bool is_placed = PlaceOn(member, planned.node) || PlaceByEviction(unit, member, &node);
    ForgetDomains();
    if (!is_placed) return {};
    attempt.placed.push_back({&member, planned.node});
  }
  const Domain nowhere_else;
  return Finish(unit, &nowhere_else, true, start, attempt) ? attempt : Attempt();
}

absl::flat_hash_map<const Pod*, int64_t> GangAllocator::ListEvictable(const Preemptor& preemptor) {
  absl::flat_hash_map<const Pod*, int64_t> evictable;
  for (NodeId node = 0; node < context_.ledger.id_limit(); ++node) {
    for (const auto& [pod, allocation] : context_.ledger.info(node).allocations()) {
      if (!preemption_.MayEvict(preemptor, *pod)) continue;
      if (const auto cost = preemption_.CostOf(preemptor, {AssignedPod{pod, node}}))
        evictable[pod] = cost->highest_rank;
    }
  }
  return evictable;
}

int64_t GangAllocator::LowestRankIn(const Domain& domain) {
  int64_t lowest = std::numeric_limits<int64_t>::max();
  for (const NodeId node : domain) {
    if (const auto cheapest = finder_.CheapestOn(node))
      lowest = std::min(lowest, cheapest->highest_rank);
  }
  return lowest;
}

// For an attempt whose members all have room: keeps it within its queue's limits, and spares
// needless victims. False if a member needs one of the victims.
bool GangAllocator::Finish(const Unit& unit, const Domain* domain, bool may_evict, Mark start,
                           Attempt& attempt) {
  const size_t evicted_for_room = preemption_.victims().size();
  // For each limit, how far the pods have been gone through.
  absl::flat_hash_map<std::pair<QueueId, size_t>, size_t> next;
  while ((attempt.excess = FindExcess(unit, attempt))) {
    const Queues::Excess& excess = *attempt.excess;
    if (!may_evict || !EvictForLimit(unit, excess, next[{excess.queue, excess.resource}]))
      return true;
  }
  if (preemption_.victims().size() > start.victims && OrderMatters(unit.candidates) &&
      attempt.placed.size() > 1) {
    // A member may have counted on a pod that was evicted later, but all victims leave first.
    const std::vector<AssignedPod> victims = ChosenSince(start);
    RollBackTo(start);
    if (!Replay(unit, domain, victims, attempt)) return false;
  }
  if (attempt.placed.size() > 1 || preemption_.victims().size() > evicted_for_room)
    Reprieve(unit, domain, start, attempt);
  attempt.cost = preemption_.CostSince(start.victims);
  attempt.succeeded = true;
  return true;
}

}  // namespace berth
