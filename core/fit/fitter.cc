#include "core/fit/fitter.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include "core/fit/container_bound.h"
#include "core/fit/node_rules.h"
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
  return FindUnwelcome(pod, residents) == nullptr ? kPasses : Obstacle::CODE_CARD_SHARING_REFUSED;
}

// A sizing holds the quota against the whole share, which the pod may not have to pay.
FitCode VerdictOf(const Sizing& sizing, bool may_pay_less) {
  return sizing.code == Obstacle::CODE_QUOTA_SHORT && may_pay_less ? kPasses : sizing.code;
}

}  // namespace

Fitter::Fitter(const Settings& settings, const Pod& pod, const Quota& quota_left,
               const CardPolicy& policy)
    : settings_(settings),
      pod_(pod),
      request_(*pod.request),
      quota_left_(quota_left),
      policy_(policy) {
  for (const bool init : {false, true}) {
    for (const CardDemand& demand : request_.cards) {
      if ((demand.role == ContainerRole::kInit) != init) continue;
      const CardFilter* filter = request_.FilterFor(demand.vendor);
      Want& want = wants_.emplace_back();
      want.demand = &demand;
      want.filter = filter;
      want.one_numa_node = filter != nullptr && filter->numa_bind && demand.count > 1;
      reads_beyond_load_ |= (filter != nullptr && filter->NamesIds()) ||
                            request_.sharing.get() != nullptr || policy.ReadsBeyondLoad();
    }
  }
}

const Assignment* Fitter::Fit(const NodeInfo& info, Obstacles* obstacles) {
  info_ = &info;
  // Cards come first, so that a node with none is not said to be short of CPU.
  if (!Search(absl::MakeSpan(wants_), !quota_left_.empty()) && !SearchLargestFirst()) {
    if (obstacles != nullptr) ExplainCards(*obstacles);
    return nullptr;
  }
  if (!HostHasRoom(request_, settings_.reserves, info, obstacles)) return nullptr;
  if (wants_.size() > 1) std::ranges::stable_sort(assignment_.picks, {}, &Pick::demand);
  SumCharges(false);
  return &assignment_;
}

bool Fitter::Search(absl::Span<Want> wants, bool within_quota) {
  // Unlike `clear`, this keeps the storage.
  assignment_.picks.resize(0);
  backtracks_left_ = kMaxBacktracks;
  within_quota_ = within_quota;
  needs_one_card_ = !within_quota && wants.size() == 1 && wants.front().demand->count == 1;
  if (wants.size() > 2 && !MayFitAllContainers(request_.cards, info_->load())) return false;
  if (within_quota && !MayPayLess() && !MayFitQuota(request_.cards, *info_, quota_left_)) {
    return false;
  }
  return PlaceAll(wants);
}

// Small containers that come first can lead the search astray until it gives up.
bool Fitter::SearchLargestFirst() {
  if (backtracks_left_ >= 0 || wants_.size() == 1) return false;
  std::vector<Want> wants(wants_.begin(), wants_.end());
  std::ranges::stable_sort(wants, std::greater(), [](const Want& want) {
    const CardDemand& demand = *want.demand;
    return std::tuple(demand.role != ContainerRole::kInit,
                      demand.memory_mib == 0 ? demand.memory_percent : 0, demand.memory_mib,
                      demand.count);
  });
  return Search(absl::MakeSpan(wants), within_quota_);
}

const Sizing& Fitter::SizingFor(Want& want, const DeviceKind& kind) const {
  for (const Sizing& known : want.sizings) {
    if (known.kind == &kind) return known;
  }
  Sizing sizing =
      Sizing::Of(*want.demand, want.filter, kind, settings_.vendors[kind.vendor].name());
  if (sizing.code == kPasses && !quota_left_.empty() && !kind.plain &&
      !LeastTotalWith(kind, *want.demand).FitsIn(quota_left_[kind.vendor])) {
    sizing.code = Obstacle::CODE_QUOTA_SHORT;
  }
  return want.sizings.emplace_back(std::move(sizing));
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
  const std::optional<int> rival =
      FindRivalDie(info_->load(), device, request_.card_policy.exclusive);
  if (!rival) return kPasses;
  return info_->load().devices[*rival].exclusive ? Obstacle::CODE_CARD_EXCLUSIVE
                                                 : Obstacle::CODE_CARD_IN_USE;
}

void Fitter::Collect(Want& want, Candidates& candidates, Obstacles* obstacles) const {
  const CardDemand& demand = *want.demand;
  const bool by_id = want.filter != nullptr && want.filter->NamesIds();
  const bool may_pay_less = MayPayLess();
  const bool by_residents = request_.sharing.get() != nullptr || info_->has_sharing_rules();

  const std::vector<DeviceLoad>& devices = info_->load().devices;
  const Sizing* sizing = nullptr;
  for (int i = 0; std::cmp_less(i, devices.size()); ++i) {
    const DeviceLoad& device = devices[i];
    if (sizing == nullptr || sizing->kind != device.kind) sizing = &SizingFor(want, *device.kind);
    const Share free = FreeFor(demand, i);
    const Share& share = sizing->cuts.empty() ? sizing->share : sizing->BestCut(free.slices);
    FitCode code = VerdictOf(*sizing, may_pay_less);
    if (code == kPasses && by_id) code = CheckId(*want.filter, info_->node().devices[i].id);
    if (code == kPasses) code = CheckState(device);
    if (code == kPasses) {
      code = CheckRoom(demand, request_.card_policy.exclusive, device.kind->capacity, free, share);
    }
    if (code == kPasses && by_residents) code = CheckResidents(pod_, info_->residents(i));
    if (code == kPasses && info_->has_geometry()) code = CheckNeighbours(demand, i);
    if (code == kPasses) {
      candidates.push_back({i, share, free});
    } else if (obstacles != nullptr && code != Obstacle::CODE_NO_CARDS) {
      ExplainCard(code, demand, i, *obstacles);
    }
  }
}

// The kubelet hands an init container's devices on to the containers after it, and a device plugin
// that follows the kubelet then overrides the record. So these go on the same cards where they can.
int64_t Fitter::BonusForReuse(const CardDemand& demand, int device) const {
  constexpr int64_t kBonus = 256 * kMaxCardRank;
  if (demand.role == ContainerRole::kInit) {
    const auto* const heir = std::ranges::find_if(assignment_.picks, [&](const Pick& pick) {
      return pick.demand->vendor == demand.vendor && pick.demand->container > demand.container;
    });
    int64_t bonus = 0;
    for (const Pick& pick : assignment_.picks) {
      if (pick.device != device) continue;
      // Any card that the pod holds anyway costs less than a further one.
      const bool is_heirs = heir != assignment_.picks.end() && pick.demand == heir->demand;
      bonus = std::max(bonus, is_heirs ? 2 * kBonus : kBonus);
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
  if (wants_.back().demand->role == ContainerRole::kInit) {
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

// Puts all the cuts of a card in its place, the best first.
void Fitter::ListEveryCut(Want& want, Candidates& candidates) const {
  const Candidates cards = candidates;
  candidates.resize(0);
  for (const Candidate& card : cards) {
    const Sizing& sizing = SizingFor(want, *info_->load().devices[card.device].kind);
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

// Whether the want can go on with the first candidate, and then only with those after it.
bool Fitter::MayTakeFirst(const Want& want, absl::Span<const Candidate> candidates,
                          int missing) const {
  const CardDemand& demand = *want.demand;
  if (demand.count == 1) return true;
  const Candidate& first = candidates.front();
  const std::vector<DeviceLoad>& devices = info_->load().devices;
  const auto taken = absl::MakeConstSpan(assignment_.picks).last(demand.count - missing);
  if (want.one_numa_node) {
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

// Whether a card that has failed differs in nothing from this one. Ids and residents rule a card in
// or out for the whole pod, so only loads, places and the pod's own picks are left to differ.
bool Fitter::RepeatsOneOf(absl::Span<const Candidate> tried, const Candidate& candidate,
                          bool has_picks) const {
  const std::vector<DeviceLoad>& devices = info_->load().devices;
  const int card = candidate.device;
  // What a card then costs depends on whose pods are on it.
  if (within_quota_ && MayPayLess() && !devices[card].idle()) return false;
  return std::ranges::any_of(tried, [&](const Candidate& other) {
    // Some cuts of the card in hand are behind it, and were not tried from here.
    const bool is_in_hand = has_picks && assignment_.picks.back().device == other.device;
    // A quota also counts which init containers take turns on one card.
    const bool holds_quota =
        within_quota_ && std::ranges::any_of(assignment_.picks, [&](const Pick& pick) {
          return pick.demand->role == ContainerRole::kInit &&
                 (pick.device == card || pick.device == other.device);
        });
    return other.share == candidate.share && !is_in_hand && !holds_quota &&
           devices[other.device] == devices[card] && devices[card].kind->wiring == nullptr &&
           std::ranges::all_of(wants_, [&](const Want& want) {
             return FreeFor(*want.demand, other.device) == FreeFor(*want.demand, card);
           });
  });
}

bool Fitter::PlaceAll(absl::Span<Want> wants) {
  if (wants.empty()) return !within_quota_ || WithinQuota(nullptr);
  Want& want = wants.front();
  Candidates candidates;
  Collect(want, candidates, nullptr);
  Order(*want.demand, candidates);
  if (info_->has_geometry() && !needs_one_card_) ListEveryCut(want, candidates);
  return Choose(wants, candidates, want.demand->count);
}

// Takes `missing` more of the candidates for the first want, and then places the others.
bool Fitter::Choose(absl::Span<Want> wants, absl::Span<const Candidate> candidates, int missing) {
  if (missing == 0) return PlaceAll(wants.subspan(1));
  const CardDemand* demand = wants.front().demand;
  // On ordinary cards, no later container depends on where an init container runs.
  const bool is_final =
      demand->role == ContainerRole::kInit && !info_->has_geometry() && !within_quota_;
  for (size_t i = 0; i + missing <= candidates.size(); ++i) {
    const Candidate& candidate = candidates[i];
    if (!MayTakeFirst(wants.front(), candidates.subspan(i), missing) ||
        RepeatsOneOf(candidates.first(i), candidate, missing < demand->count)) {
      continue;
    }
    assignment_.picks.push_back({demand, candidate.device, candidate.share});
    if (Choose(wants, candidates.subspan(i + 1), missing - 1)) return true;
    assignment_.picks.pop_back();
    if (is_final || --backtracks_left_ < 0) return false;
  }
  return false;
}

void Fitter::SumCharges(bool as_billed) {
  auto& [picks, charges] = assignment_;
  const auto share_of = [&](const Pick& pick) {
    return as_billed ? pick.demand->Billed(pick.share) : pick.share;
  };
  charges.resize(0);
  if (wants_.size() == 1 && (picks.size() == 1 || !info_->has_instances())) {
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
  for (const Want& want : wants_) {
    const VendorId vendor = want.demand->vendor;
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
