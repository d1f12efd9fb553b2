#include <algorithm>

#include "absl/algorithm/container.h"
#include "core/fit/fitter.h"
#include "core/fit/quota_rules.h"
#include "core/model/reason.h"

namespace berth {

using v1::Obstacle;

// `last` is the device that was explained before, so that a card counts once for all its parts.
void Fitter::ExplainCard(FitCode code, const CardDemand& demand, int device, const Device*& last,
                         Obstacles& obstacles) const {
  const Device& current = info_->node().devices[device];
  if (last != nullptr && last->IsOnCardOf(current)) return;
  last = &current;
  if (code != Obstacle::CODE_QUOTA_SHORT) {
    AddFailure(code, pod_, demand, *info_, device, obstacles);
    return;
  }
  CardTotal total;
  total.Add(demand.Billed(demand.ShareOf(*info_->load().devices[device].kind)), demand.count);
  obstacles.Add(DescribeQuotaFailure(total, quota_left_[demand.vendor],
                                     settings_.vendors[demand.vendor], info_->name()));
}

// Returns whether the node would have too few of the vendor's cards even if all were idle.
bool Fitter::ExplainLackOfCards(const CardDemand& demand, Obstacles& obstacles) const {
  int64_t cards = 0;
  for (const DeviceLoad& device : info_->load().devices) {
    const DeviceKind& kind = *device.kind;
    if (demand.IsCountedAs(kind) && !kind.is_dra())
      cards += kind.instanced ? kind.capacity.slots : 1;
  }
  if (cards >= demand.count) return false;
  FitFailure failure{cards == 0 ? Obstacle::CODE_NO_CARDS : Obstacle::CODE_TOO_FEW_CARDS,
                     info_->name(),
                     "",
                     settings_.vendors[demand.vendor].name(),
                     demand.count,
                     cards};
  const Node& node = info_->node();
  const auto is_by_dra = [&](const Device& device) {
    return device.kind->vendor == demand.vendor && device.kind->is_dra();
  };
  if (cards == 0 && absl::c_any_of(node.devices, is_by_dra)) {
    failure = {Obstacle::CODE_POOL_UNUSABLE, info_->name(), "",
               "its cards come through DRA, which serves limits only on whole cards and only if a "
               "DeviceClass names their resource; ask with a ResourceClaim"};
  }
  const auto has_own_name = [&](const Device& device) {
    return device.kind->vendor == demand.vendor && device.kind->resource.get() != nullptr;
  };
  if (failure.code == Obstacle::CODE_NO_CARDS && absl::c_any_of(node.devices, has_own_name)) {
    failure = {Obstacle::CODE_RESOURCE_SHORT, info_->name(), "",
               settings_.vendors[demand.vendor].count_resource(), demand.count};
  }
  if (absl::c_linear_search(node.unregistered_vendors, demand.vendor)) {
    failure.code = Obstacle::CODE_CARDS_UNREGISTERED;
  }
  for (const auto& [vendor, fault] : node.vendor_faults) {
    if (vendor == demand.vendor)
      failure = {Obstacle::CODE_NODE_SET_ASIDE, info_->name(), "", fault};
  }
  obstacles.Add(failure);
  return true;
}

// Returns whether too few slices or replicas are free. They are not cards, so the reason counts
// them as the resource that they are.
bool Fitter::ExplainLackOfParts(DemandState& state, Obstacles& obstacles) const {
  const CardDemand& demand = *state.demand;
  const bool has_own_name = demand.resource.get() != nullptr;
  int64_t in_service = 0;
  int64_t free = 0;
  for (const DeviceLoad& device : info_->load().devices) {
    if (!demand.IsCountedAs(*device.kind) || (!device.kind->part && !has_own_name)) continue;
    if (SizingFor(state, *device.kind).code != kPasses) return false;
    if (device.state == DeviceState::kUnhealthy) continue;
    if (device.state != DeviceState::kInService) return false;
    ++in_service;
    if (device.idle()) ++free;
  }
  if (free >= demand.count || (in_service == 0 && !has_own_name)) return false;
  obstacles.Add(
      {Obstacle::CODE_RESOURCE_SHORT, info_->name(), "",
       has_own_name ? demand.resource->name : settings_.vendors[demand.vendor].count_resource(),
       demand.count, free, demand.count <= in_service});
  return true;
}

// How many MIG instances the cards could give. A card that is not cut into instances counts as one.
int Fitter::CountInstances(DemandState& state, absl::Span<const Candidate> cards) const {
  int count = 0;
  for (const Candidate& card : cards) {
    const DeviceKind& kind = *info_->load().devices[card.device].kind;
    Share free = card.free - card.share;
    ++count;
    for (const Share& cut : SizingFor(state, kind).cuts) {
      if (!kind.instanced || !HasRoomForCut(free, cut)) continue;
      free -= cut;
      ++count;
    }
  }
  return count;
}

// Returns whether this container would fail even alone.
bool Fitter::ExplainDemand(DemandState& state, Obstacles& obstacles) {
  const CardDemand& demand = *state.demand;
  if (ExplainLackOfParts(state, obstacles) || ExplainLackOfCards(demand, obstacles)) return true;
  const bool has_failed_alone = demands_.size() == 1 && quota_left_.empty();
  if (!has_failed_alone && Search({&state, 1}, false)) return false;

  const NodeLoad& load = info_->load();
  FitFailure failure{Obstacle::CODE_TOO_FEW_SUITABLE_CARDS, info_->name(), "",
                     settings_.vendors[demand.vendor].name(), demand.count};
  const int64_t idle = std::ranges::count_if(load.devices, &DeviceLoad::idle);
  failure.departures_help = idle < std::ssize(load.devices);
  // If the node is sure to be short, one pass can both count the cards and explain them.
  const bool is_surely_short =
      demand.IsWholeCard() && idle < demand.count && !info_->has_geometry();
  assignment_.picks.resize(0);
  Candidates candidates;
  Collect(state, candidates, is_surely_short ? &obstacles : nullptr);
  failure.free = CountInstances(state, candidates);
  if (failure.free < demand.count) {
    if (info_->has_instances()) failure.subject = kInstances;
    if (failure.free > 0) obstacles.Add(failure);
    if (!is_surely_short) Collect(state, candidates, &obstacles);
    return true;
  }
  if (const Wiring* wiring = load.devices[candidates.front().device].kind->wiring) {
    failure.code = Obstacle::CODE_WIRING;
    failure.subject = wiring->Describe();
    failure.departures_help &= wiring->CanComplete(demand.count, 0, ~CardSet{0});
  } else {
    failure.code = Obstacle::CODE_NUMA_SPLIT;
    failure.free = 0;
    for (const Candidate& candidate : candidates) {
      Candidates near;
      std::ranges::copy_if(candidates, std::back_inserter(near), [&](const Candidate& other) {
        return load.devices[other.device].numa == load.devices[candidate.device].numa;
      });
      failure.free = std::max<int64_t>(failure.free, CountInstances(state, near));
    }
  }
  obstacles.Add(failure);
  return true;
}

void Fitter::ExplainCards(Obstacles& obstacles) {
  const bool gave_up = backtracks_left_ < 0;
  if (!quota_left_.empty() && Search(absl::MakeSpan(demands_), false) && !WithinQuota(&obstacles)) {
    return;
  }
  for (DemandState& state : demands_) {
    if (ExplainDemand(state, obstacles)) return;
  }
  obstacles.Add(
      {.code = gave_up ? Obstacle::CODE_SEARCH_LIMIT : Obstacle::CODE_CONTAINERS_CONFLICT,
       .node = info_->name(),
       .wanted = gave_up ? kMaxBacktracks : std::ssize(demands_),
       .departures_help = !info_->allocations().empty() || !info_->reservations().empty()});
}

}  // namespace berth
