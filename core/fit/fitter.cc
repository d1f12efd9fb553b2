#include "core/fit/fitter.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include "core/fit/container_bound.h"
#include "core/fit/host_rules.h"
#include "core/fit/quota_rules.h"

namespace berth {
namespace {

using v1::Obstacle;
using Pick = Assignment::Pick;

CardSet IndexesOf(const NodeInfo& info, auto cards) {
  CardSet indexes = 0;
  for (const auto& card : cards) indexes |= Only(info.node().devices[card.device].index);
  return indexes;
}

FitCode CheckResidents(const Pod& pod, absl::Span<const Resident> residents) {
  return FindSharingConflict(pod, residents) == nullptr ? kPasses
                                                        : Obstacle::CODE_CARD_SHARING_REFUSED;
}

// A sizing checks the quota against the full share. That check is dropped if the pod may be charged
// less.
FitCode CodeOf(const Sizing& sizing, bool may_pay_less) {
  return sizing.code == Obstacle::CODE_QUOTA_SHORT && may_pay_less ? kPasses : sizing.code;
}

// Plain cards have no ids, so nobody can tell whether a DRA driver offers the same ones.
bool MixesPlainAndDraCards(const NodeInfo& info, const Assignment& assignment) {
  const std::vector<DeviceLoad>& cards = info.load().devices;
  return std::ranges::any_of(assignment.charges, [&](const Assignment::Charge& charge) {
    const DeviceKind& own = *cards[charge.device].kind;
    for (int32_t i = 0; i < std::ssize(cards); ++i) {
      const DeviceKind& other = *cards[i].kind;
      if (((own.plain && other.is_dra()) || (own.is_dra() && other.plain)) &&
          own.hardware == other.hardware &&
          (!cards[i].idle() ||
           std::ranges::count(assignment.charges, i, &Assignment::Charge::device) > 0))
        return true;
    }
    return false;
  });
}

}  // namespace

Fitter::Fitter(const Settings& settings, const Pod& pod, const Quota& quota_left,
               const CardPolicy& policy, ClaimContext claims)
    : settings_(settings),
      pod_(pod),
      request_(*pod.request),
      quota_left_(quota_left),
      policy_(policy) {
  ListDemands(nullptr);
  if (request_.claims.empty()) return;
  claims_ = std::make_unique<ClaimSearch>(settings, pod, policy, std::move(claims));
  reads_beyond_load_ |= !joined().empty();
}

// Leaves out those that DRA serves on the node, unless that is null.
void Fitter::ListDemands(const Node* node) {
  demands_.clear();
  leaves_out_limits_ = false;
  for (const bool init : {false, true}) {
    for (const CardDemand& demand : request_.limits()) {
      if ((demand.role == ContainerRole::kInit) != init) continue;
      if (node != nullptr && IsServedByDra(request_, demand.vendor, *node)) {
        leaves_out_limits_ = true;
        continue;
      }
      const CardFilter* filter = request_.FilterFor(demand.vendor);
      DemandState& state = demands_.emplace_back();
      state.demand = &demand;
      state.filter = filter;
      state.one_numa_node = filter != nullptr && filter->numa_bind && demand.count > 1;
      reads_beyond_load_ |= (filter != nullptr && filter->NamesIds()) ||
                            request_.sharing.get() != nullptr || policy_.ReadsBeyondLoad();
    }
  }
}

const Assignment* Fitter::Fit(const NodeInfo& info, Obstacles* obstacles) {
  info_ = &info;
  if (claims_ != nullptr && (leaves_out_limits_ || !info.node().pools.empty()))
    ListDemands(&info.node());
  // Cards come first, so that a node with none is not said to be short of CPU.
  if (!Search(absl::MakeSpan(demands_), !quota_left_.empty()) && !SearchLargestFirst()) {
    if (obstacles != nullptr) ExplainCards(*obstacles);
    return nullptr;
  }
  // Without a reason to give, the cheaper test can come first.
  if (obstacles == nullptr && !HostHasRoom(request_, settings_.reserves, info, nullptr))
    return nullptr;
  if (demands_.size() > 1) std::ranges::stable_sort(assignment_.picks, {}, &Pick::demand);
  SumCharges(false);
  if (claims_ != nullptr && !claims_->Fit(info, assignment_, obstacles)) return nullptr;
  if (!info.told_by_load() && MixesPlainAndDraCards(info, assignment_)) {
    Refuse({Obstacle::CODE_POOL_UNUSABLE, info.name(), "",
            "a device plugin and a DRA driver both offer its cards, and only one may be in use", 0,
            0, true},
           obstacles);
    return nullptr;
  }
  if (obstacles != nullptr && !HostHasRoom(request_, settings_.reserves, info, obstacles))
    return nullptr;
  return &assignment_;
}

bool Fitter::Search(absl::Span<DemandState> demands, bool within_quota) {
  // Unlike `clear`, this keeps the storage.
  assignment_.picks.resize(0);
  backtracks_left_ = kMaxBacktracks;
  within_quota_ = within_quota;
  needs_one_card_ = !within_quota && demands.size() == 1 && demands.front().demand->count == 1;
  if (leaves_out_limits_) return PlaceAll(demands);
  if (demands.size() > 2 && !MayFitAllContainers(request_.limits(), info_->load())) return false;
  if (within_quota && !MayPayLess() && !MayFitQuota(request_.limits(), *info_, quota_left_)) {
    return false;
  }
  return PlaceAll(demands);
}

// A second attempt after the search gave up, which small containers placed first can cause.
bool Fitter::SearchLargestFirst() {
  if (backtracks_left_ >= 0 || demands_.size() == 1) return false;
  std::vector<DemandState> demands(demands_.begin(), demands_.end());
  std::ranges::stable_sort(demands, std::greater(), [](const DemandState& state) {
    const CardDemand& demand = *state.demand;
    return std::tuple(demand.role != ContainerRole::kInit,
                      demand.memory_mib == 0 ? demand.memory_percent : 0, demand.memory_mib,
                      demand.count);
  });
  return Search(absl::MakeSpan(demands), within_quota_);
}

const Sizing& Fitter::SizingFor(DemandState& state, const DeviceKind& kind) const {
  for (const Sizing& known : state.sizings) {
    if (known.kind == &kind) return known;
  }
  if (kind.is_dra()) return state.sizings.emplace_back(Sizing{&kind, Obstacle::CODE_NO_CARDS});
  Sizing sizing =
      Sizing::Of(*state.demand, state.filter, kind, settings_.vendors[kind.vendor].name());
  if (sizing.code == kPasses && kind.is_replica() &&
      (request_.card_policy.exclusive || request_.sharing.get() != nullptr)) {
    sizing.code = Obstacle::CODE_CARD_REPLICATED;
  }
  if (sizing.code == kPasses && !quota_left_.empty() && !kind.plain &&
      !LeastTotalWith(kind, *state.demand).FitsIn(quota_left_[kind.vendor])) {
    sizing.code = Obstacle::CODE_QUOTA_SHORT;
  }
  return state.sizings.emplace_back(std::move(sizing));
}

Share Fitter::FreeFor(const CardDemand& demand, int device) const {
  const DeviceLoad& load = info_->load().devices[device];
  Share free = load.free;
  for (const Pick& pick : assignment_.picks) {
    if (pick.device != device) continue;
    const bool runs_beside =
        pick.demand->role != ContainerRole::kInit &&
        (demand.role != ContainerRole::kInit || pick.demand->container < demand.container);
    if (runs_beside || load.kind->instanced) free -= pick.share;
  }
  return free;
}

FitCode Fitter::CheckNeighbours(const CardDemand& demand, int device) const {
  const DeviceKind& kind = *info_->load().devices[device].kind;
  const auto is_of_vendor = [&](const Pick& pick) { return pick.demand->vendor == demand.vendor; };
  if (kind.one_card_per_pod && std::ranges::any_of(assignment_.picks, is_of_vendor) &&
      std::ranges::count(assignment_.picks, device, &Pick::device) == 0) {
    return Obstacle::CODE_CONTAINERS_CONFLICT;
  }
  const std::optional<int> conflict =
      FindConflictingDie(info_->load(), device, request_.card_policy.exclusive);
  if (!conflict) return kPasses;
  return info_->load().devices[*conflict].exclusive ? Obstacle::CODE_CARD_EXCLUSIVE
                                                    : Obstacle::CODE_CARD_IN_USE;
}

void Fitter::Collect(DemandState& state, Candidates& candidates, Obstacles* obstacles) const {
  const CardDemand& demand = *state.demand;
  const bool by_id = state.filter != nullptr && state.filter->NamesIds();
  const bool may_pay_less = MayPayLess();
  const bool by_residents = request_.sharing.get() != nullptr || info_->has_sharing_rules();

  const std::vector<DeviceLoad>& devices = info_->load().devices;
  const Sizing* sizing = nullptr;
  const Device* explained = nullptr;
  for (int i = 0; std::cmp_less(i, devices.size()); ++i) {
    const DeviceLoad& device = devices[i];
    if (sizing == nullptr || sizing->kind != device.kind) sizing = &SizingFor(state, *device.kind);
    const Share free = FreeFor(demand, i);
    const Share& share = sizing->cuts.empty() ? sizing->share : sizing->BestCut(free.slices);
    FitCode code = CodeOf(*sizing, may_pay_less);
    if (code == kPasses && by_id) code = CheckId(*state.filter, info_->node().devices[i].id);
    if (code == kPasses) code = CheckState(device);
    if (code == kPasses) {
      code = CheckRoom(demand, request_.card_policy.exclusive, device.kind->capacity, free, share);
    }
    if (code == kPasses && by_residents) code = CheckResidents(pod_, info_->residents(i));
    if (code == kPasses && info_->has_geometry()) code = CheckNeighbours(demand, i);
    if (code == kPasses) {
      candidates.push_back({i, share, free});
    } else if (obstacles != nullptr && code != Obstacle::CODE_NO_CARDS) {
      ExplainCard(code, demand, i, explained, *obstacles);
    }
  }
}

// A rank bonus that puts init containers on the same cards as the containers after them. The
// kubelet reuses an init container's devices for those, and a device plugin that follows the
// kubelet would otherwise contradict the allocation record.
int64_t Fitter::BonusForReuse(const CardDemand& demand, int device) const {
  constexpr int64_t kBonus = 256 * kMaxCardRank;
  if (demand.role == ContainerRole::kInit) {
    const auto* const successor = std::ranges::find_if(assignment_.picks, [&](const Pick& pick) {
      return pick.demand->vendor == demand.vendor && pick.demand->container > demand.container;
    });
    int64_t bonus = 0;
    for (const Pick& pick : assignment_.picks) {
      if (pick.device != device) continue;
      // Any card that the pod uses anyway is better than one more card.
      const bool is_successors =
          successor != assignment_.picks.end() && pick.demand == successor->demand;
      bonus = std::max(bonus, is_successors ? 2 * kBonus : kBonus);
    }
    return bonus;
  }
  const DeviceKind& kind = *info_->load().devices[device].kind;
  const bool inits_fit = std::ranges::all_of(request_.cards, [&](const CardDemand& init) {
    return init.role != ContainerRole::kInit || init.vendor != demand.vendor ||
           init.container > demand.container ||
           CheckRoom(init, false, kind.capacity, FreeFor(init, device), init.ShareOf(kind)) ==
               kPasses;
  });
  return inits_fit && !kind.instanced ? kBonus : 0;
}

void Fitter::Order(const CardDemand& demand, Candidates& candidates) const {
  const bool has_choice = std::cmp_greater(candidates.size(), demand.count) ||
                          (candidates.size() > 1 && info_->has_instances());
  if (!has_choice) return;
  policy_.Rank(*info_, demand, absl::MakeSpan(candidates));
  if (demands_.back().demand->role == ContainerRole::kInit) {
    for (Candidate& candidate : candidates)
      candidate.rank += BonusForReuse(demand, candidate.device);
  }
  if (needs_one_card_) {
    candidates.front() = *std::ranges::min_element(candidates, RanksHigher);
    candidates.resize(1);
    return;
  }
  std::ranges::sort(candidates, RanksHigher);
}

// Replaces each candidate card by one candidate for each cut that fits on it, the best first.
void Fitter::ListEveryCut(DemandState& state, Candidates& candidates) const {
  const Candidates cards = candidates;
  candidates.resize(0);
  for (const Candidate& card : cards) {
    const Sizing& sizing = SizingFor(state, *info_->load().devices[card.device].kind);
    const size_t first = candidates.size();
    if (sizing.cuts.empty()) candidates.push_back(card);
    for (const Share& cut : sizing.cuts) {
      if (!HasRoomForCut(card.free, cut)) continue;
      auto* const place =
          std::find_if(candidates.begin() + first, candidates.end(), [&](const Candidate& other) {
            return sizing.Prefers(cut, other.share, card.free.slices);
          });
      candidates.insert(place, {card.device, cut, card.free, card.rank});
    }
  }
}

// Whether taking the first candidate can still lead to a legal set, with the rest taken from the
// candidates after it.
bool Fitter::MayTakeFirst(const DemandState& state, absl::Span<const Candidate> candidates,
                          int missing) const {
  const CardDemand& demand = *state.demand;
  if (demand.count == 1) return true;
  const Candidate& first = candidates.front();
  const std::vector<DeviceLoad>& devices = info_->load().devices;
  const auto taken = absl::MakeConstSpan(assignment_.picks).last(demand.count - missing);
  if (state.one_numa_node) {
    const int32_t numa = devices[first.device].numa;
    if (!taken.empty() && numa != devices[taken.back().device].numa) return false;
    if (CountOnNumaNode(info_->load(), candidates, numa) < missing) return false;
  }
  if (!taken.empty() && taken.back().device == first.device) {
    return devices[first.device].kind->instanced &&
           HasRoomForCut(FreeFor(demand, first.device), first.share);
  }
  const Wiring* wiring = devices[first.device].kind->wiring;
  return wiring == nullptr ||
         wiring->CanComplete(demand.count,
                             IndexesOf(*info_, taken) | IndexesOf(*info_, candidates.first(1)),
                             IndexesOf(*info_, candidates));
}

// Whether a candidate that has failed already is equivalent to this one, which can then be skipped.
// Ids and residents rule a card in or out for the whole pod, so only the loads, the wiring and the
// pod's own picks are compared.
bool Fitter::RepeatsOneOf(absl::Span<const Candidate> tried, const Candidate& candidate,
                          bool has_picks) const {
  const std::vector<DeviceLoad>& devices = info_->load().devices;
  const int card = candidate.device;
  // What a card in use costs the quota depends on whose pods are on it, so such cards all differ.
  if (within_quota_ && MayPayLess() && !devices[card].idle()) return false;
  return std::ranges::any_of(tried, [&](const Candidate& other) {
    // On the card that was picked last, some cuts come earlier in the list and were not tried from
    // here.
    const bool is_current = has_picks && assignment_.picks.back().device == other.device;
    // Init containers that run in turn on one card cost the quota less than on separate cards.
    const bool affects_quota =
        within_quota_ && std::ranges::any_of(assignment_.picks, [&](const Pick& pick) {
          return pick.demand->role == ContainerRole::kInit &&
                 (pick.device == card || pick.device == other.device);
        });
    return other.share == candidate.share && !is_current && !affects_quota &&
           devices[other.device] == devices[card] && devices[card].kind->wiring == nullptr &&
           std::ranges::all_of(demands_, [&](const DemandState& state) {
             return FreeFor(*state.demand, other.device) == FreeFor(*state.demand, card);
           });
  });
}

bool Fitter::PlaceAll(absl::Span<DemandState> demands) {
  if (demands.empty()) return !within_quota_ || WithinQuota(nullptr);
  DemandState& state = demands.front();
  Candidates candidates;
  Collect(state, candidates, nullptr);
  Order(*state.demand, candidates);
  if (info_->has_geometry() && !needs_one_card_) ListEveryCut(state, candidates);
  return Choose(demands, candidates, state.demand->count);
}

// Takes `missing` more of the candidates for the first demand, and then places the others.
bool Fitter::Choose(absl::Span<DemandState> demands, absl::Span<const Candidate> candidates,
                    int missing) {
  if (missing == 0) return PlaceAll(demands.subspan(1));
  const CardDemand* demand = demands.front().demand;
  // On ordinary cards, no later container depends on where an init container runs.
  const bool is_final =
      demand->role == ContainerRole::kInit && !info_->has_geometry() && !within_quota_;
  for (size_t i = 0; i + missing <= candidates.size(); ++i) {
    const Candidate& candidate = candidates[i];
    if (!MayTakeFirst(demands.front(), candidates.subspan(i), missing) ||
        RepeatsOneOf(candidates.first(i), candidate, missing < demand->count)) {
      continue;
    }
    assignment_.picks.push_back({demand, candidate.device, candidate.share});
    if (Choose(demands, candidates.subspan(i + 1), missing - 1)) return true;
    assignment_.picks.pop_back();
    if (is_final || --backtracks_left_ < 0) return false;
  }
  return false;
}

void Fitter::SumCharges(bool as_billed) {
  const auto& picks = assignment_.picks;
  auto& charges = assignment_.charges;
  const auto share_of = [&](const Pick& pick) {
    return as_billed ? pick.demand->Billed(pick.share) : pick.share;
  };
  charges.resize(0);
  if (demands_.size() == 1 && (picks.size() == 1 || !info_->has_instances())) {
    for (const Pick& pick : picks) charges.push_back({pick.device, share_of(pick)});
    return;
  }
  for (const Pick& first : picks) {
    if (std::ranges::count(charges, first.device, &Assignment::Charge::device) > 0) continue;
    const DeviceKind& kind = *info_->load().devices[first.device].kind;
    absl::InlinedVector<Pick, 4> on_card;
    std::ranges::copy_if(picks, std::back_inserter(on_card),
                         [&](const Pick& pick) { return pick.device == first.device; });
    std::ranges::sort(on_card, {}, &Pick::demand);
    TwoSizes<Share> sizes;
    for (const Pick& pick : on_card) sizes.Add(kind.RoleOf(pick.demand->role), share_of(pick));
    charges.push_back({first.device, sizes.launch});
  }
}

bool Fitter::WithinQuota(Obstacles* obstacles) {
  SumCharges(true);
  const bool may_be_closed = request_.ClosesCards() || info_->has_sharing_rules();
  for (const DemandState& state : demands_) {
    const VendorId vendor = state.demand->vendor;
    CardTotal total;
    for (const auto& [device, share] : assignment_.charges) {
      const DeviceKind& kind = *info_->load().devices[device].kind;
      if (kind.vendor != vendor || kind.plain) continue;
      total.Add(may_be_closed ? CostToQuota(pod_, *info_, device, share) : share);
    }
    if (total.FitsIn(quota_left_[vendor])) continue;
    if (obstacles != nullptr) {
      obstacles->Add(DescribeQuotaFailure(total, quota_left_[vendor], settings_.vendors[vendor],
                                          info_->name()));
    }
    return false;
  }
  return true;
}

}  // namespace berth
