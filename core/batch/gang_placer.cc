#include "core/batch/gang_placer.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "core/batch/gang_search.h"
#include "core/model/obstacles.h"
#include "core/placement/node_filter.h"

namespace berth {
namespace {

std::string DescribeRuledOut(int nodes) {
  return absl::StrCat(nodes, nodes == 1 ? " node has" : " nodes have", " room, but ",
                      nodes == 1 ? "is" : "are",
                      " ruled out by another filter, such as for DRA devices");
}

// The innermost required topology of the sets that the member is in. Null if there is none.
const TopologyConstraint* RequiredOf(const PodSet& set, const Member* member) {
  if (std::ranges::count(set.members, member) == 0) return nullptr;
  for (const PodSet& part : set.parts) {
    if (const TopologyConstraint* inner = RequiredOf(part, member)) return inner;
  }
  return set.topology != nullptr && set.topology->required ? set.topology : nullptr;
}

}  // namespace

GangPlacer::Attempt GangPlacer::Place(const Unit& unit) {
  const bool may_evict = unit.preemptor.any();
  if (sets_.is_greedy_exact && sets_.first_choice.IsChain())
    return PlaceFirstChoice(unit, may_evict);
  const GangAllocator::Mark start = allocator_.Here();
  Attempt attempt;
  if (MayFitFreeRoom(context_.ledger, unit, nullptr)) {
    attempt = PlaceFirstChoice(unit, false);
    if (attempt.succeeded) return attempt;
    allocator_.RollBackTo(start);
    if (!attempt.excess && !sets_.is_greedy_exact) attempt = SearchFreeRoom(unit);
    if (attempt.succeeded) return attempt;
  }
  attempt = PlaceFirstChoice(unit, may_evict);
  if (attempt.unfit == nullptr || !may_evict || sets_.is_greedy_exact) return attempt;
  allocator_.RollBackTo(start);
  attempt = SearchWithVictims(unit, *attempt.unfit);
  if (attempt.succeeded) return attempt;
  allocator_.RollBackTo(start);
  return PlaceFirstChoice(unit, true);
}

GangPlacer::Attempt GangPlacer::PlaceFirstChoice(const Unit& unit, bool may_evict) {
  if (sets_.is_one_set) return PlaceSet(sets_.first_choice, unit, nullptr, may_evict);
  return PlaceSet(sets_.first_choice, unit.Part(sets_.first_choice.members), nullptr, may_evict);
}

GangPlacer::Attempt GangPlacer::SearchFreeRoom(const Unit& unit) {
  const Ledger& ledger = context_.ledger;
  const auto stays = [](const Pod&) { return true; };
  GangFit fit =
      SearchGang(context_, unit, sets_, EmptiestFirst(ledger, nullptr),
                 NodeCopies(context_, *unit.preemptor.pod, stays, NodeCopies::Scope::kNow));
  if (fit.verdict != Verdict::kFits) return {};
  const Reservation plan(AllocationKind::kNominated, std::move(fit.placements));
  return allocator_.PlaceAsReserved(unit, &plan);
}

// Chooses the nodes as if every possible victim had left, and then the victims for those nodes.
GangPlacer::Attempt GangPlacer::SearchWithVictims(const Unit& unit, const Member& unfit) {
  // The search copies every node, so first see that the others are all that is in this one's way.
  const GangAllocator::Mark start = allocator_.Here();
  const bool fits_alone = allocator_.Place(unit.Part({&unfit}), nullptr, true).succeeded;
  allocator_.RollBackTo(start);
  if (!fits_alone) return {};
  const absl::flat_hash_set<const Pod*> evictable = allocator_.ListEvictable(unit.preemptor);
  const auto stays = [&](const Pod& pod) { return !evictable.contains(&pod); };
  const GangFit fit =
      SearchGang(context_, unit, sets_, EmptiestFirst(context_.ledger, nullptr),
                 NodeCopies(context_, *unit.preemptor.pod, stays, NodeCopies::Scope::kOthersStay));
  return fit.verdict == Verdict::kFits ? allocator_.PlaceOnNodes(unit, fit.placements) : Attempt();
}

GangPlacer::Attempt GangPlacer::PlaceSet(const PodSet& set, const Unit& unit, const Domain* within,
                                         bool may_evict) {
  if (set.topology == nullptr) return PlaceParts(set, unit, within, may_evict);
  DomainChoice choice(context_, set, within);
  const absl::Cleanup forget = [&] {
    if (may_evict && choice.owns_domains()) allocator_.ForgetDomains();
  };
  if (std::optional<Attempt> attempt = PlaceInFreeDomain(set, unit, choice))
    return *std::move(attempt);
  const std::vector<const Domain*> domains = choice.Fallbacks();
  if (domains.empty()) {
    unfit_domain_.emplace();
    return {.unfit = unit.candidates.front()};
  }
  if (domains.size() == 1) return PlaceParts(set, unit, domains.front(), may_evict);
  const GangAllocator::Mark start = allocator_.Here();
  const Domain* best = domains.front();
  std::optional<EvictionCost> best_cost;
  for (size_t i = 0; may_evict && i < domains.size(); ++i) {
    const Attempt attempt = PlaceParts(set, unit, domains[i], true);
    allocator_.RollBackTo(start);
    if (!attempt.succeeded || (best_cost && *best_cost <= attempt.cost)) continue;
    best = domains[i];
    best_cost = attempt.cost;
  }
  return PlaceParts(set, unit, best, best_cost.has_value());
}

std::optional<GangPlacer::Attempt> GangPlacer::PlaceInFreeDomain(const PodSet& set,
                                                                 const Unit& unit,
                                                                 DomainChoice& choice) {
  const GangAllocator::Mark start = allocator_.Here();
  const auto fits = [&](const Domain* domain) {
    const bool succeeded = PlaceParts(set, unit, domain, false).succeeded;
    allocator_.RollBackTo(start);
    return succeeded;
  };
  for (const Domain* domain : choice.ForFreeRoom(unit)) {
    if (!fits(domain)) continue;
    Attempt attempt = PlaceParts(
        set, unit, unit.missing.count() > 1 ? choice.Narrow(domain, unit, fits) : domain, false);
    if (attempt.succeeded) return attempt;
    allocator_.RollBackTo(start);
  }
  return std::nullopt;
}

GangPlacer::Attempt GangPlacer::PlaceParts(const PodSet& set, const Unit& unit,
                                           const Domain* domain, bool may_evict) {
  if (set.parts.size() == 1) return PlaceSet(set.parts.front(), unit, domain, may_evict);
  if (set.parts.empty()) {
    Attempt attempt = domain != nullptr ? allocator_.Place(unit, domain, may_evict)
                                        : PlaceAnywhere(unit, may_evict);
    if (attempt.unfit != nullptr)
      unfit_domain_ = domain != nullptr ? std::optional(*domain) : std::nullopt;
    return attempt;
  }
  Attempt all;
  for (const PodSet& part : set.parts) {
    Attempt attempt = PlaceSet(part, unit.Part(part.members), domain, may_evict);
    all.placed.insert(all.placed.end(), attempt.placed.begin(), attempt.placed.end());
    all.cost += attempt.cost;
    all.unfit = attempt.unfit;
    all.excess = std::move(attempt.excess);
    if (!attempt.succeeded) return all;
  }
  all.excess = allocator_.FindExcess(unit, all);
  all.succeeded = !all.excess;
  return all;
}

// Members with pod affinity must follow the first, whose best node may be in a domain that is too
// small for them all. So other domains are tried too, on free room first.
GangPlacer::Attempt GangPlacer::PlaceAnywhere(const Unit& unit, bool may_evict) {
  const std::vector<Domain> domains = AffinityDomains(context_, unit);
  if (domains.empty()) return allocator_.Place(unit, nullptr, may_evict);
  const absl::Cleanup forget = [&] { allocator_.ForgetDomains(); };
  const GangAllocator::Mark start = allocator_.Here();
  for (int evicts = 0; evicts <= (may_evict ? 1 : 0); ++evicts) {
    for (size_t i = 0; i <= domains.size(); ++i) {
      Attempt attempt = allocator_.Place(unit, i == 0 ? nullptr : &domains[i - 1], evicts > 0);
      if (attempt.succeeded) return attempt;
      allocator_.RollBackTo(start);
    }
  }
  return allocator_.Place(unit, nullptr, may_evict);
}

v1::Refusal GangPlacer::Explain(const Job& job, const Unit& unit, const Attempt& attempt) const {
  const Member& unfit = *attempt.unfit;
  v1::Refusal refusal;
  if (unfit_domain_ && unfit_domain_->empty()) {
    refusal.set_reason("0 such domains can take it");
  } else if (!unfit_domain_ && unfit.except_nodes == nullptr) {
    refusal = context_.placer.Explain(*unfit.pod, {});
  } else {
    NodeFilter::ScanResult scan =
        NodeFilter(context_.settings, context_.ledger, *unfit.pod)
            .Scan(context_.ledger, unfit_domain_ ? &*unfit_domain_ : nullptr);
    refusal = std::move(scan.refusal);
    if (const int ruled_out = scan.feasible.size(); ruled_out > 0) {
      refusal.set_reason(absl::StrCat(refusal.obstacles().empty() ? "" : refusal.reason() + "; ",
                                      DescribeRuledOut(ruled_out)));
    }
  }
  const TopologyConstraint* required =
      unfit_domain_ ? RequiredOf(sets_.first_choice, &unfit) : nullptr;
  const int32_t needed = std::max(unit.missing.count(), sets_.missing.count());
  if (needed == 1 && required == nullptr) return refusal;
  std::string where;
  if (required != nullptr) {
    where = absl::StrCat(sets_.first_choice.IsChain() ? "" : ", some of them", " within ",
                         Describe(*required));
  }
  refusal.set_reason(absl::StrCat("for pod ", unfit.pod->key, ": ", refusal.reason()));
  Prepend(v1::Obstacle::CODE_GANG_SHORT,
          absl::StrCat("gang ", job.key(), " needs room for ", needed,
                       needed == 1 ? " pod" : " pods at once", where, ", but there is room for ",
                       attempt.placed.size()),
          refusal);
  return refusal;
}

}  // namespace berth
