#include "core/fit/fitter.h"

#include <algorithm>
#include <tuple>

#include "absl/algorithm/container.h"
#include "core/fit/node_rules.h"
#include "core/fit/quota_rules.h"
#include "core/fit/seat_bound.h"

namespace berth {
namespace {

using v1::Obstacle;
using Pick = Assignment::Pick;

bool RanksHigher(const Candidate& a, const Candidate& b) {
  return a.rank != b.rank ? a.rank > b.rank : a.device < b.device;
}

CardTotal TotalOn(const DeviceKind& kind, const CardDemand& demand) {
  CardTotal total;
  total.Add(demand.ShareOf(kind), demand.count);
  return total;
}

int CountOnNumaNode(const NodeBooks& books, absl::Span<const Candidate> candidates, int32_t numa) {
  return std::ranges::count(candidates, numa, [&](const Candidate& candidate) {
    return books.load().devices[candidate.device].numa;
  });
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

const Assignment* Fitter::Fit(const NodeBooks& books, Obstacles* obstacles) {
  books_ = &books;
  // Unlike `clear`, this keeps the storage.
  assignment_.picks.resize(0);
  backtracks_left_ = kMaxBacktracks;
  const bool is_hopeless = wants_.size() > 2 && !MaySeatAll(request_.cards, books.load());
  // Cards come first, so that a node with none is not said to be short of CPU.
  if (is_hopeless || !PlaceFrom(0)) {
    if (obstacles != nullptr) ExplainCards(*obstacles);
    return nullptr;
  }
  if (!HostHasRoom(request_, settings_.reserves, books, obstacles)) return nullptr;
  SumCharges();
  return quota_left_.empty() || WithinQuota(obstacles) ? &assignment_ : nullptr;
}

const Fitter::KindVerdict& Fitter::Judge(Want& want, const DeviceKind& kind) const {
  for (const KindVerdict& known : want.kinds) {
    if (known.kind == &kind) return known;
  }
  const CardDemand& demand = *want.demand;
  Verdict verdict = kind.vendor == demand.vendor ? CheckKind(demand, want.filter, kind,
                                                             settings_.vendors[kind.vendor].name())
                                                 : Obstacle::CODE_NO_CARDS;
  // Ruling out cards that are too large lets a percentage of memory go to a smaller one.
  if (verdict == kPasses && !quota_left_.empty() && !kind.plain &&
      !TotalOn(kind, demand).FitsIn(quota_left_[kind.vendor])) {
    verdict = Obstacle::CODE_QUOTA_SHORT;
  }
  return want.kinds.emplace_back(KindVerdict{&kind, verdict, demand.ShareOf(kind)});
}

Share Fitter::FreeFor(const CardDemand& demand, int device) const {
  Share free = books_->load().devices[device].free;
  for (const Pick& pick : assignment_.picks) {
    const bool runs_beside =
        pick.demand->role != ContainerRole::kInit &&
        (demand.role != ContainerRole::kInit || pick.demand->container < demand.container);
    if (pick.device == device && runs_beside) free -= pick.share;
  }
  return free;
}

void Fitter::Collect(Want& want, Candidates& candidates, Obstacles* obstacles) const {
  const CardDemand& demand = *want.demand;
  const bool by_id = want.filter != nullptr && want.filter->NamesIds();
  const bool by_residents = request_.sharing.get() != nullptr || books_->has_sharing_rules();
  const std::vector<DeviceLoad>& devices = books_->load().devices;
  const KindVerdict* kind = nullptr;
  for (int i = 0; std::cmp_less(i, devices.size()); ++i) {
    const DeviceLoad& device = devices[i];
    if (kind == nullptr || kind->kind != device.kind) kind = &Judge(want, *device.kind);
    const Share free = FreeFor(demand, i);
    Verdict verdict = kind->verdict;
    if (verdict == kPasses && by_id) verdict = CheckId(*want.filter, books_->node().devices[i].id);
    if (verdict == kPasses) verdict = CheckService(device);
    if (verdict == kPasses) {
      verdict = CheckRoom(demand, request_.card_policy.exclusive, device.kind->capacity, free,
                          kind->share);
    }
    if (verdict == kPasses && by_residents &&
        FindUnwelcome(pod_, books_->residents(i)) != nullptr) {
      verdict = Obstacle::CODE_CARD_SHARING_REFUSED;
    }
    if (verdict == kPasses) {
      candidates.push_back({i, kind->share, free});
    } else if (obstacles != nullptr && verdict != Obstacle::CODE_NO_CARDS) {
      obstacles->Add(Describe(verdict, demand, i));
    }
  }
}

void Fitter::Order(const CardDemand& demand, Candidates& candidates) const {
  if (std::cmp_equal(candidates.size(), demand.count)) return;
  policy_.Rank(*books_, demand, absl::MakeSpan(candidates));
  if (demand.role == ContainerRole::kInit) {
    // A card that the pod holds anyway costs the least.
    for (Candidate& candidate : candidates) {
      if (std::ranges::count(assignment_.picks, candidate.device, &Pick::device) > 0) {
        candidate.rank += 256 * kMaxCardRank;
      }
    }
  }
  if (wants_.size() == 1 && demand.count == 1) {
    // Nothing can fail later, so only the best matters.
    candidates.front() = *std::ranges::min_element(candidates, RanksHigher);
    candidates.resize(1);
    return;
  }
  std::ranges::sort(candidates, RanksHigher);
}

// Ids and residents rule a card in or out for the whole pod, so two candidates differ only in their
// loads and in what the pod has already put on them.
bool Fitter::Interchangeable(int a, int b) const {
  if (books_->load().devices[a] != books_->load().devices[b]) return false;
  return std::ranges::all_of(wants_, [&](const Want& want) {
    return FreeFor(*want.demand, a) == FreeFor(*want.demand, b);
  });
}

bool Fitter::PlaceFrom(size_t next_want) {
  if (next_want == wants_.size()) return true;
  Want& want = wants_[next_want];
  Candidates candidates;
  Collect(want, candidates, nullptr);
  if (std::cmp_less(candidates.size(), want.demand->count)) return false;
  Order(*want.demand, candidates);
  return Choose(next_want, candidates, want.demand->count);
}

// Takes `missing` more of the candidates for one want, and then places the wants after it.
bool Fitter::Choose(size_t want, absl::Span<const Candidate> candidates, int missing) {
  if (missing == 0) return PlaceFrom(want + 1);
  const CardDemand* demand = wants_[want].demand;
  const std::vector<DeviceLoad>& devices = books_->load().devices;
  for (size_t i = 0; i + missing <= candidates.size(); ++i) {
    const Candidate& candidate = candidates[i];
    if (wants_[want].one_numa_node) {
      const int32_t numa = devices[candidate.device].numa;
      if (missing < demand->count && numa != devices[assignment_.picks.back().device].numa)
        continue;
      if (CountOnNumaNode(*books_, candidates.subspan(i), numa) < missing) continue;
    }
    if (std::ranges::any_of(candidates.first(i), [&](const Candidate& tried) {
          return Interchangeable(tried.device, candidate.device);
        })) {
      continue;
    }
    assignment_.picks.push_back({demand, candidate.device, candidate.share});
    if (Choose(want, candidates.subspan(i + 1), missing - 1)) return true;
    assignment_.picks.pop_back();
    // No later container depends on where an init container runs.
    if (demand->role == ContainerRole::kInit || --backtracks_left_ < 0) return false;
  }
  return false;
}

void Fitter::SumCharges() {
  auto& [picks, charges] = assignment_;
  charges.resize(0);
  if (wants_.size() == 1) {
    for (const Pick& pick : picks) charges.push_back({pick.device, pick.share});
    return;
  }
  std::ranges::stable_sort(picks, {}, &Pick::demand);
  for (const Pick& first : picks) {
    if (std::ranges::count(charges, first.device, &Assignment::Charge::device) > 0) continue;
    TwoSizes<Share> sizes;
    for (const Pick& pick : picks) {
      if (pick.device == first.device) sizes.Add(pick.demand->role, pick.share);
    }
    charges.push_back({first.device, sizes.launch});
  }
}

bool Fitter::WithinQuota(Obstacles* obstacles) const {
  for (size_t vendor = 0; vendor < quota_left_.size(); ++vendor) {
    CardTotal total;
    for (const auto& [device, share] : assignment_.charges) {
      const DeviceKind& kind = *books_->load().devices[device].kind;
      if (kind.vendor == vendor && !kind.plain) total.Add(share);
    }
    if (total.FitsIn(quota_left_[vendor])) continue;
    if (obstacles != nullptr) {
      obstacles->Add(
          DescribeQuotaMiss(total, quota_left_[vendor], settings_.vendors[vendor], books_->name()));
    }
    return false;
  }
  return true;
}

Miss Fitter::Describe(Verdict verdict, const CardDemand& demand, int device) const {
  if (verdict != Obstacle::CODE_QUOTA_SHORT)
    return DescribeMiss(verdict, pod_, demand, *books_, device);
  return DescribeQuotaMiss(TotalOn(*books_->load().devices[device].kind, demand),
                           quota_left_[demand.vendor], settings_.vendors[demand.vendor],
                           books_->name());
}

// Returns whether this container would fail even alone.
bool Fitter::ExplainWant(Want& want, Obstacles& obstacles) {
  const CardDemand& demand = *want.demand;
  const std::vector<DeviceLoad>& devices = books_->load().devices;
  const int64_t cards = std::ranges::count(
      devices, demand.vendor, [](const DeviceLoad& device) { return device.kind->vendor; });
  const auto add = [&](Obstacle::Code code, int64_t free, bool departures_help) {
    obstacles.Add({code, books_->name(), "", settings_.vendors[demand.vendor].name(), demand.count,
                   free, departures_help});
    return true;
  };
  if (cards == 0) {
    const bool unregistered =
        absl::c_linear_search(books_->node().unregistered_vendors, demand.vendor);
    return add(unregistered ? Obstacle::CODE_CARDS_UNREGISTERED : Obstacle::CODE_NO_CARDS, 0,
               false);
  }
  if (cards < demand.count) return add(Obstacle::CODE_TOO_FEW_CARDS, cards, false);

  const bool occupied = std::ranges::any_of(devices, [](const DeviceLoad& d) { return !d.idle(); });
  Candidates candidates;
  Collect(want, candidates, nullptr);
  if (std::cmp_less(candidates.size(), demand.count)) {
    if (!candidates.empty())
      add(Obstacle::CODE_TOO_FEW_SUITABLE_CARDS, candidates.size(), occupied);
    Collect(want, candidates, &obstacles);
    return true;
  }
  if (!want.one_numa_node) return false;
  int most = 0;
  for (const Candidate& candidate : candidates) {
    most = std::max(most, CountOnNumaNode(*books_, candidates, devices[candidate.device].numa));
  }
  return most < demand.count && add(Obstacle::CODE_NUMA_SPLIT, most, occupied);
}

void Fitter::ExplainCards(Obstacles& obstacles) {
  for (Want& want : wants_) {
    if (ExplainWant(want, obstacles)) return;
  }
  obstacles.Add({.code = Obstacle::CODE_CONTAINERS_CONFLICT,
                 .node = books_->name(),
                 .wanted = static_cast<int64_t>(wants_.size()),
                 .departures_help = !books_->bookings().empty()});
}

}  // namespace berth
