#include <algorithm>

#include "absl/algorithm/container.h"
#include "core/fit/fitter.h"
#include "core/fit/quota_rules.h"
#include "core/model/reason.h"

namespace berth {

using v1::Obstacle;

void Fitter::ExplainCard(Verdict verdict, const CardDemand& demand, int device,
                         Obstacles& obstacles) const {
  if (verdict != Obstacle::CODE_QUOTA_SHORT) {
    AddMiss(verdict, pod_, demand, *books_, device, obstacles);
    return;
  }
  CardTotal total;
  total.Add(demand.Billed(demand.ShareOf(*books_->load().devices[device].kind)), demand.count);
  obstacles.Add(DescribeQuotaMiss(total, quota_left_[demand.vendor],
                                  settings_.vendors[demand.vendor], books_->name()));
}

// Returns whether the node has too few of the vendor's cards, however idle.
bool Fitter::ExplainLackOfCards(const CardDemand& demand, Obstacles& obstacles) const {
  int64_t cards = 0;
  for (const DeviceLoad& device : books_->load().devices) {
    const DeviceKind& kind = *device.kind;
    if (kind.vendor == demand.vendor) cards += kind.instanced ? kind.capacity.slots : 1;
  }
  if (cards >= demand.count) return false;
  Miss miss{cards == 0 ? Obstacle::CODE_NO_CARDS : Obstacle::CODE_TOO_FEW_CARDS,
            books_->name(),
            "",
            settings_.vendors[demand.vendor].name(),
            demand.count,
            cards};
  const Node& node = books_->node();
  if (absl::c_linear_search(node.unregistered_vendors, demand.vendor)) {
    miss.code = Obstacle::CODE_CARDS_UNREGISTERED;
  }
  for (const auto& [vendor, fault] : node.vendor_faults) {
    if (vendor == demand.vendor) miss = {Obstacle::CODE_NODE_SET_ASIDE, books_->name(), "", fault};
  }
  obstacles.Add(miss);
  return true;
}

// How many the cards could give, where any other card gives one.
int Fitter::CountInstances(Want& want, absl::Span<const Candidate> cards) const {
  int count = 0;
  for (const Candidate& card : cards) {
    const DeviceKind& kind = *books_->load().devices[card.device].kind;
    Share free = card.free - card.share;
    ++count;
    for (const Share& cut : SizingFor(want, kind).cuts) {
      if (!kind.instanced || !HasRoomForCut(free, cut)) continue;
      free -= cut;
      ++count;
    }
  }
  return count;
}

// Returns whether this container would fail even alone.
bool Fitter::ExplainWant(Want& want, Obstacles& obstacles) {
  const CardDemand& demand = *want.demand;
  if (ExplainLackOfCards(demand, obstacles)) return true;
  const bool has_failed_alone = wants_.size() == 1 && quota_left_.empty();
  if (!has_failed_alone && Search({&want, 1}, false)) return false;

  const NodeLoad& load = books_->load();
  Miss miss{Obstacle::CODE_TOO_FEW_SUITABLE_CARDS, books_->name(), "",
            settings_.vendors[demand.vendor].name(), demand.count};
  const int64_t idle = std::ranges::count_if(load.devices, &DeviceLoad::idle);
  miss.departures_help = idle < std::ssize(load.devices);
  // Then one pass can both count the cards and explain them.
  const bool is_surely_short =
      demand.IsWholeCard() && idle < demand.count && !books_->has_geometry();
  assignment_.picks.resize(0);
  Candidates candidates;
  Collect(want, candidates, is_surely_short ? &obstacles : nullptr);
  miss.free = CountInstances(want, candidates);
  if (miss.free < demand.count) {
    if (books_->has_instances()) miss.subject = kInstances;
    if (miss.free > 0) obstacles.Add(miss);
    if (!is_surely_short) Collect(want, candidates, &obstacles);
    return true;
  }
  if (const Wiring* wiring = load.devices[candidates.front().device].kind->wiring) {
    miss.code = Obstacle::CODE_WIRING;
    miss.subject = wiring->Describe();
    miss.departures_help &= wiring->CanComplete(demand.count, 0, ~CardSet{0});
  } else {
    miss.code = Obstacle::CODE_NUMA_SPLIT;
    miss.free = 0;
    for (const Candidate& candidate : candidates) {
      Candidates near;
      std::ranges::copy_if(candidates, std::back_inserter(near), [&](const Candidate& other) {
        return load.devices[other.device].numa == load.devices[candidate.device].numa;
      });
      miss.free = std::max<int64_t>(miss.free, CountInstances(want, near));
    }
  }
  obstacles.Add(miss);
  return true;
}

void Fitter::ExplainCards(Obstacles& obstacles) {
  const bool gave_up = backtracks_left_ < 0;
  if (!quota_left_.empty() && Search(absl::MakeSpan(wants_), false) && !WithinQuota(&obstacles)) {
    return;
  }
  for (Want& want : wants_) {
    if (ExplainWant(want, obstacles)) return;
  }
  obstacles.Add({.code = gave_up ? Obstacle::CODE_SEARCH_LIMIT : Obstacle::CODE_CONTAINERS_CONFLICT,
                 .node = books_->name(),
                 .wanted = gave_up ? kMaxBacktracks : std::ssize(wants_),
                 .departures_help = !books_->bookings().empty()});
}

}  // namespace berth
