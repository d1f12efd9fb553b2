#include "core/batch/followers.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/fit/card_rules.h"
#include "core/fit/host_rules.h"
#include "core/ledger/footprint.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/model/device.h"
#include "core/model/node_rules.h"

namespace berth {
namespace {

bool HasFollowers(const Pod& pod) {
  return pod.batch.workload != nullptr && pod.batch.workload->followers > 0;
}

// The cards in the domain that other gangs have yet to take for their followers.
int64_t CardsAwaitedIn(const Domain& domain, std::string_view own_gang, const Ledger& ledger) {
  struct Presence {
    int64_t pods = 0;
    const WorkloadMinimum* first = nullptr;
  };
  absl::flat_hash_map<std::string_view, Presence> gangs;
  for (const NodeId node : domain) {
    ledger.info(node).ForEachOccupant([&](const Allocation& allocation) {
      const BatchSpec& batch = allocation.pod->batch;
      if (batch.workload == nullptr || !batch.needs_domain || batch.gang == own_gang) return;
      Presence& gang = gangs[batch.gang];
      ++gang.pods;
      if (gang.first == nullptr || batch.workload->followers > gang.first->followers)
        gang.first = batch.workload.get();
    });
  }
  int64_t cards = 0;
  for (const auto& [key, gang] : gangs) {
    cards += std::max<int64_t>(gang.first->followers + 1 - gang.pods, 0) *
             gang.first->cards_per_follower;
  }
  return cards;
}

// The node's cards that the followers of `leader` could use, if they were free.
int64_t CardsForFollowers(const Pod& leader, const NodeInfo& info, const Settings& settings) {
  const Node& node = info.node();
  const Request& later = *leader.batch.workload->later_pods;
  // A predicted follower also keeps to its queue's nodes.
  if (!NodeAdmits(leader.follower ? *leader.follower->request : later, info, nullptr)) return 0;
  return std::ranges::count_if(node.devices, [&](const Device& device) {
    if (device.kind->part || device.state != DeviceState::kInService) return false;
    return later.card_filters.empty() || Allows(later.card_filters.front(), *device.kind,
                                                settings.vendors[device.kind->vendor].name());
  });
}

const Pod& LeaderOf(const Unit& unit) {
  const auto real = std::ranges::find(
      unit.candidates, false, [](const Member* member) { return member->pod->batch.is_stand_in; });
  return *(real == unit.candidates.end() ? unit.candidates.front() : *real)->pod;
}

// The members of the unit that each answer for some followers.
int64_t CountLeaders(const Unit& unit) {
  const std::string& role = LeaderOf(unit).batch.role;
  const int64_t alike = std::ranges::count_if(unit.candidates, [&](const Member* member) {
    return member->pod->batch.role == role && !member->pod->batch.is_stand_in;
  });
  return std::min<int64_t>(alike, unit.missing.count());
}

// At most so many of the node's cards are whole once all pods but those that stay have left.
int64_t CardsLeftBy(const NodeInfo& info, absl::FunctionRef<bool(const Pod&)> stays) {
  Footprint kept;
  info.ForEachOccupant([&](const Allocation& allocation) {
    if (stays(*allocation.pod)) kept.Add(Footprint::Of(allocation, info));
  });
  return std::max<int64_t>(std::ssize(info.node().devices) - std::ceil(kept.CountCards()), 0);
}

// By how many cards the domain exceeds what the unit and its followers need. Below zero if they
// could not fit.
int64_t CardsToSpare(const Unit& unit, const CycleContext& context, const Domain& domain,
                     absl::FunctionRef<bool(const Pod&)> stays) {
  const Pod& pod = LeaderOf(unit);
  const int64_t each = pod.batch.workload->cards_per_follower;
  const int64_t leaders = CountLeaders(unit);
  const int64_t followers = leaders * pod.batch.workload->followers;
  int64_t cards = 0;
  int64_t places = 0;
  for (const NodeId node : domain) {
    const NodeInfo& info = context.ledger.info(node);
    const int64_t left = CardsLeftBy(info, stays);
    const int64_t usable = std::min(left, CardsForFollowers(pod, info, context.settings));
    cards += NodeAdmits(*pod.request, info, nullptr) ? left : usable;
    places += usable / each;
  }
  if (places < followers) return -1;
  return cards - followers * each - leaders * LeastHeadroom(*pod.request).idle_cards;
}

int64_t PromisedCards(const WorkloadMinimum& workload) {
  int64_t millis = 0;
  for (const auto& [resource, amount] : workload.resources)
    millis += resource->role == Resource::Role::kDeviceCount ? amount : 0;
  return millis / kMillisPerCard;
}

Pod StandInFor(const Pod& leader) {
  Pod pod = *leader.follower;
  BatchSpec batch = leader.batch;
  batch.is_stand_in = true;
  if (batch.workload->followers_priority_class) {
    batch.priority = pod.batch.priority;
    batch.may_evict = pod.batch.may_evict;
  }
  if (!batch.needs_domain && pod.batch.topology) batch.topology = pod.batch.topology;
  // Followers may be spread over many sub-groups within one topology.
  if (batch.topology) batch.sub_group = nullptr;
  pod.batch = std::move(batch);
  return pod;
}

}  // namespace

std::vector<Member> StandInsFor(absl::Span<const Member* const> members) {
  std::vector<Member> stand_ins;
  // Several leaders may count the same followers, and some of those may exist already.
  int64_t cards = 0;
  for (const Member* member : members) {
    for (const CardDemand& demand : member->pod->request->cards) cards += demand.count;
  }
  for (const Member* member : members) {
    const Pod& leader = *member->pod;
    if (!leader.follower) continue;
    const WorkloadMinimum& workload = *leader.batch.workload;
    Pod pod = StandInFor(leader);
    for (int32_t i = 1;
         i <= workload.followers && cards + workload.cards_per_follower <= PromisedCards(workload);
         ++i) {
      cards += workload.cards_per_follower;
      pod.key = absl::StrCat(leader.key, "'s worker ", i);
      stand_ins.push_back({std::make_shared<const Pod>(pod)});
    }
  }
  return stand_ins;
}

bool ConfinesFollowers(const Unit& unit) {
  const Pod& pod = *unit.candidates.front()->pod;
  return pod.batch.needs_domain && HasFollowers(pod);
}

bool MustHoldFollowers(const PodSet& set, const Unit& unit) {
  const BatchSpec& batch = unit.candidates.front()->pod->batch;
  // Followers may be spread over many sub-groups within the pod's own topology.
  return ConfinesFollowers(unit) && set.topology->required && set.nodes.empty() &&
         (!batch.topology || *batch.topology == *set.topology);
}

bool IsLargeEnough(const Unit& unit, const CycleContext& context, const Domain& domain) {
  return CardsToSpare(unit, context, domain, [](const Pod&) { return false; }) >= 0;
}

bool CouldHoldFollowers(const Unit& unit, const CycleContext& context, const Domain& domain,
                        absl::FunctionRef<bool(const Pod&)> stays) {
  return CardsToSpare(unit, context, domain, stays) >=
         CardsAwaitedIn(domain, LeaderOf(unit).batch.gang, context.ledger);
}

int64_t RateForFollowers(const Unit& unit, const CycleContext& context, const Domain* domain) {
  if (!HasFollowers(*unit.candidates.front()->pod) || domain == nullptr) return 0;
  const Pod& pod = LeaderOf(unit);
  const Ledger& ledger = context.ledger;
  const int64_t each = pod.batch.workload->cards_per_follower;
  const int64_t wanted =
      CountLeaders(unit) * (pod.batch.workload->followers + (pod.request->cards.empty() ? 0 : 1));
  int64_t free = -((CardsAwaitedIn(*domain, pod.batch.gang, ledger) + each - 1) / each);
  for (const NodeId node : *domain) {
    const int64_t usable = CardsForFollowers(pod, ledger.info(node), context.settings);
    free += std::min<int64_t>(ledger.headroom(node).idle_cards, usable) / each;
  }
  return std::clamp<int64_t>(free, 0, wanted) +
         (IsLargeEnough(unit, context, *domain) ? wanted : 0);
}

}  // namespace berth
