#include "core/batch/gang_placer.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/container/btree_set.h"
#include "absl/strings/str_cat.h"
#include "core/batch/followers.h"
#include "core/batch/gang_search.h"
#include "core/model/obstacles.h"
#include "core/placement/node_filter.h"

namespace berth {
namespace {

// Evictions are tried in every domain until they have worked in this many.
constexpr int kDomainsCompared = 16;
// So many domains that fail one by one are searched, before a higher tier is used.
constexpr int kDomainsSearched = 4;
// A search with victims is tried with those of this many ranks, the lowest first, and then with
// all.
constexpr size_t kMaxRanksSearched = 4;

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
  // A search of all nodes knows nothing of followers, and could choose too small a domain.
  if ((sets_.is_greedy_exact && sets_.first_choice.IsChain()) || ConfinesFollowers(unit))
    return PlaceFirstChoice(unit, may_evict);
  const GangAllocator::Mark start = allocator_.Here();
  Attempt attempt;
  if (MayFitFreeRoom(context_.ledger, unit, nullptr)) {
    attempt = PlaceFirstChoice(unit, false);
    if (attempt.succeeded) return attempt;
    allocator_.RollBackTo(start);
    if (!attempt.excess && !sets_.is_greedy_exact) attempt = SearchFreeRoom(unit, nullptr);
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

GangPlacer::Attempt GangPlacer::PlaceWithin(const Unit& unit, const Domain& nodes) {
  const absl::Cleanup forget = [&] { allocator_.ForgetDomains(); };
  return PlaceFirstChoice(unit, unit.preemptor.any(), &nodes);
}

GangPlacer::Attempt GangPlacer::PlaceFirstChoice(const Unit& unit, bool may_evict,
                                                 const Domain* within) {
  if (sets_.is_one_set) return PlaceSet(sets_.first_choice, unit, within, may_evict);
  return PlaceSet(sets_.first_choice, unit.Part(sets_.first_choice.members), within, may_evict);
}

GangPlacer::Attempt GangPlacer::SearchFreeRoom(const Unit& unit, const Domain* domain) {
  const Ledger& ledger = context_.ledger;
  const auto stays = [](const Pod&) { return true; };
  GangFit fit =
      SearchGang(context_, unit, sets_, EmptiestFirst(ledger, domain),
                 NodeCopies(context_, *unit.preemptor.pod, stays, NodeCopies::Scope::kNow));
  if (fit.verdict != Verdict::kFits) return {};
  const Reservation plan(AllocationKind::kNominated, std::move(fit.placements));
  return allocator_.PlaceAsReserved(unit, &plan);
}

// Chooses the nodes as if every possible victim had left, and then the victims for those nodes.
GangPlacer::Attempt GangPlacer::SearchWithVictims(const Unit& unit, const Member& unfit) {
  // The search copies every node, so first see that the others are all that is in this one's way.
  const GangAllocator::Mark start = allocator_.Here();
  if (std::ssize(unit.candidates) == unit.missing.count()) {
    const bool fits_alone = allocator_.Place(unit.Part({&unfit}), nullptr, true).succeeded;
    allocator_.RollBackTo(start);
    if (!fits_alone) return {};
  }
  return allocator_.RetryWithOtherVictims([&] {
    const absl::flat_hash_map<const Pod*, int64_t> ranks = allocator_.ListEvictable(unit.preemptor);
    absl::btree_set<int64_t> ceilings;
    for (const auto& [pod, rank] : ranks) ceilings.insert(rank);
    while (ceilings.size() > kMaxRanksSearched + 1) ceilings.erase(std::prev(ceilings.end(), 2));
    for (const int64_t ceiling : ceilings) {
      const auto stays = [&](const Pod& pod) {
        const auto found = ranks.find(&pod);
        return found == ranks.end() || found->second > ceiling;
      };
      const GangFit fit = SearchGang(
          context_, unit, sets_, EmptiestFirst(context_.ledger, nullptr),
          NodeCopies(context_, *unit.preemptor.pod, stays, NodeCopies::Scope::kOthersStay));
      if (fit.verdict != Verdict::kFits) continue;
      Attempt attempt = allocator_.PlaceOnNodes(unit, fit.placements);
      if (attempt.succeeded || ceiling == *ceilings.rbegin()) return attempt;
      allocator_.RollBackTo(start);
    }
    return Attempt();
  });
}

// Returns whether the unit may evict, and evictions could make room for its followers too.
bool GangPlacer::KeepDomainsForFollowers(const Unit& unit, bool may_evict, DomainChoice& choice) {
  choice.KeepOnly([&](const Domain& domain) { return IsLargeEnough(unit, context_, domain); });
  if (!may_evict) return false;
  const absl::flat_hash_map<const Pod*, int64_t> evictable =
      allocator_.ListEvictable(unit.preemptor);
  const auto stays = [&](const Pod& pod) { return !evictable.contains(&pod); };
  return choice.KeepOnly(
      [&](const Domain& domain) { return CouldHoldFollowers(unit, context_, domain, stays); });
}

GangPlacer::Attempt GangPlacer::PlaceSet(const PodSet& set, const Unit& unit, const Domain* within,
                                         bool may_evict) {
  if (set.topology == nullptr) return PlaceParts(set, unit, within, may_evict);
  DomainChoice choice(context_, set, within);
  const absl::Cleanup forget = [&] {
    if (may_evict && choice.owns_domains()) allocator_.ForgetDomains();
  };
  // Nobody is evicted for a gang that cannot come to its minimum.
  const bool is_worth_evicting =
      MustHoldFollowers(set, unit) ? KeepDomainsForFollowers(unit, may_evict, choice) : may_evict;
  if (std::optional<Attempt> attempt = PlaceInFreeDomain(set, unit, choice))
    return *std::move(attempt);
  const std::vector<const Domain*> domains = choice.Fallbacks();
  if (domains.empty()) {
    last_domain_.emplace();
    return {.unfit = unit.candidates.front()};
  }
  if (!is_worth_evicting) return PlaceParts(set, unit, domains.front(), false);
  if (domains.size() == 1) return PlaceAndNarrow(set, unit, domains.front(), choice);
  const GangAllocator::Mark start = allocator_.Here();
  const Domain* best = domains.front();
  std::optional<EvictionCost> best_cost;
  std::vector<std::pair<int64_t, const Domain*>> by_rank;
  by_rank.reserve(domains.size());
  for (const Domain* domain : domains)
    by_rank.emplace_back(allocator_.LowestRankIn(*domain), domain);
  std::ranges::stable_sort(by_rank, {}, &std::pair<int64_t, const Domain*>::first);
  int compared = 0;
  for (const auto& [rank, domain] : by_rank) {
    if (compared == kDomainsCompared || (best_cost && rank > best_cost->highest_rank)) break;
    const Attempt attempt = PlaceParts(set, unit, domain, true);
    allocator_.RollBackTo(start);
    compared += attempt.succeeded ? 1 : 0;
    if (!attempt.succeeded || (best_cost && *best_cost <= attempt.cost)) continue;
    best = domain;
    best_cost = attempt.cost;
  }
  return best_cost ? PlaceAndNarrow(set, unit, best, choice) : PlaceParts(set, unit, best, false);
}

// Evicts in as few lower domains as it can at about the same cost.
GangPlacer::Attempt GangPlacer::PlaceAndNarrow(const PodSet& set, const Unit& unit,
                                               const Domain* domain, DomainChoice& choice) {
  const GangAllocator::Mark start = allocator_.Here();
  Attempt wide = PlaceParts(set, unit, domain, true);
  if (!wide.succeeded || wide.placed.size() < 2) return wide;
  std::vector<NodeId> nodes;
  nodes.reserve(wide.placed.size());
  for (const auto& [member, node] : wide.placed) nodes.push_back(node);
  EvictionCost most = wide.cost;
  most.age = absl::InfiniteDuration();
  most.lost_work += most.lost_work / 4;

  bool is_in_ledger = true;
  const Domain* narrower = choice.NarrowAround(domain, nodes, [&](const Domain* part) {
    is_in_ledger = false;
    allocator_.RollBackTo(start);
    const Attempt attempt = PlaceParts(set, unit, part, true);
    return attempt.succeeded && attempt.cost <= most;
  });
  if (is_in_ledger) return wide;
  allocator_.RollBackTo(start);
  return PlaceParts(set, unit, narrower, true);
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
  // The search places the whole unit, so it serves only for a set that has all its members.
  const bool is_whole = set.members.size() == sets_.all().members.size();
  int searches = sets_.is_greedy_exact || !is_whole ? 0 : kDomainsSearched;
  for (const Domain* domain : choice.ForFreeRoom(unit)) {
    Attempt attempt;
    if (fits(domain)) {
      attempt = PlaceParts(set, unit, choice.Narrow(domain, unit, fits), false);
    } else if (domain != nullptr && searches-- > 0) {
      attempt = SearchFreeRoom(unit, domain);
    }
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
    last_domain_ = domain != nullptr ? std::optional(*domain) : std::nullopt;
    return attempt;
  }
  const GangAllocator::Mark start = allocator_.Here();
  Attempt all;
  for (const PodSet& part : set.parts) {
    Attempt attempt = PlaceSet(part, unit.Part(part.members), domain, may_evict);
    all.placed.insert(all.placed.end(), attempt.placed.begin(), attempt.placed.end());

    all.unfit = attempt.unfit;
    all.excess = std::move(attempt.excess);
    if (!attempt.succeeded) return all;
  }
  all.excess = allocator_.FindExcess(unit, all);
  all.succeeded = !all.excess;
  if (all.succeeded) allocator_.Reprieve(unit, start, all);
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
  const TopologyConstraint* required =
      last_domain_ ? RequiredOf(sets_.first_choice, &unfit) : nullptr;
  v1::Refusal refusal;
  if (last_domain_ && last_domain_->empty()) {
    const bool lacks_label = required != nullptr && !required->label.empty() &&
                             context_.topology.LevelsFor(*required, {}).empty();
    refusal.set_reason(lacks_label ? "no node has the label " + required->label
                                   : "0 such domains can take it");
  } else if (!last_domain_ && unfit.except_nodes == nullptr) {
    refusal = context_.placer.Explain(*unfit.pod, {});
  } else {
    NodeFilter::ScanResult scan =
        NodeFilter(context_.settings, context_.ledger, *unfit.pod)
            .Scan(context_.ledger, last_domain_ ? &*last_domain_ : nullptr);
    refusal = std::move(scan.refusal);
    if (const int ruled_out = scan.feasible.size(); ruled_out > 0) {
      refusal.set_reason(absl::StrCat(refusal.obstacles().empty() ? "" : refusal.reason() + "; ",
                                      DescribeRuledOut(ruled_out)));
    }
  }
  const int32_t needed = std::max(unit.missing.count(), sets_.missing.count());
  if (needed == 1 && required == nullptr) return refusal;
  std::string where;
  if (required != nullptr) {
    where = absl::StrCat(sets_.first_choice.IsChain() ? "" : ", some of them", " within ",
                         Describe(*required));
  }
  const bool names_domain = required != nullptr && sets_.first_choice.IsChain();
  const std::string nearest = names_domain && !last_domain_->empty()
                                  ? " in " + context_.topology.NameOf(*required, *last_domain_)
                                  : "";
  refusal.set_reason(absl::StrCat("for pod ", unfit.pod->key, ": ", refusal.reason()));
  Prepend(v1::Obstacle::CODE_GANG_SHORT,
          absl::StrCat("gang ", job.key(), " needs room for ", needed,
                       needed == 1 ? " pod" : " pods at once", where, ", but there is room for ",
                       attempt.placed.size(), nearest),
          refusal);
  return refusal;
}

}  // namespace berth
