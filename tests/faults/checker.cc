#include "tests/faults/checker.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/faults/share_model.h"

namespace berth::faults {
namespace {

struct CardUse {
  int64_t memory_mib = 0;
  int cores = 0;
  int slots = 0;
  unsigned slices = 0;
  bool overlaps = false;
};

struct Use {
  explicit Use(const Allocations& allocations) {
    for (const Allocation& allocation : allocations) Add(allocation);
  }

  void Add(const Allocation& allocation) {
    const auto& [pod, grant] = allocation;
    cpus[grant->node()] += pod->cpus * pod->containers;
    for (const v1::DeviceShare& share : grant->devices()) {
      CardUse& card = cards[share.id()];
      card.memory_mib += share.memory_mib();
      card.cores += share.cores();
      ++card.slots;
      const unsigned slices = ((1U << share.placement().size()) - 1) << share.placement().start();
      card.overlaps |= (card.slices & slices) != 0;
      card.slices |= slices;
      if (pod->namespace_name == kLimited && grant->claims().empty())
        quota_mib += share.memory_mib();
    }
  }

  std::map<std::string, int> cpus;
  std::map<std::string, CardUse> cards;
  int64_t quota_mib = 0;
};

std::string CheckShare(const Work& pod, const v1::DeviceShare& share, const Card& card,
                       const CardUse& use) {
  if (!card.healthy || card.disabled) return "is out of service";
  if (use.memory_mib > card.memory_mib) return "is short of memory";
  if (use.slots > kSlotsPerCard) return "is short of slots";
  if (share.memory_mib() < pod.memory_mib) return "gives too little memory";
  if (card.mig) return share.has_placement() && !use.overlaps ? "" : "has instances that overlap";
  if (use.cores > 100) return "is short of cores";
  const bool is_as_asked = pod.memory_mib == 0
                               ? share.memory_mib() == card.memory_mib && use.slots == 1
                               : share.memory_mib() == pod.memory_mib && share.cores() == pod.cores;
  return is_as_asked ? "" : "gives another share than was asked for";
}

void ForEachReserved(const v1::InventoryResponse& inventory, auto visit) {
  for (const v1::NodeInventory& node : inventory.nodes()) {
    for (const v1::DeviceInventory& device : node.devices()) {
      for (const v1::Resident& resident : device.residents()) {
        if (resident.reserved()) visit(resident);
      }
    }
  }
}

bool NeedsOwnNode(const Work& pod) {
  return pod.rule == Rule::kHostPort || pod.rule == Rule::kOwnNode;
}

bool HasRivalOn(const std::string& node, const Work& pod, const Allocations& others) {
  return NeedsOwnNode(pod) && std::ranges::any_of(others, [&](const Allocation& other) {
           return other.pod->rule == pod.rule && other.grant->node() == node &&
                  (pod.rule == Rule::kHostPort || other.pod->namespace_name == pod.namespace_name);
         });
}

// How many more such pods the card takes.
int RoomOn(const Card& card, const CardUse& use, const Work& pod) {
  if (card.mig || !card.healthy || card.disabled || use.cores >= 100) return 0;
  if (pod.memory_mib == 0) return use.slots == 0 ? 1 : 0;
  int64_t room = std::min<int64_t>(kSlotsPerCard - use.slots,
                                   (card.memory_mib - use.memory_mib) / pod.memory_mib);
  if (pod.cores > 0) room = std::min<int64_t>(room, (100 - use.cores) / pod.cores);
  return std::max<int64_t>(room, 0);
}

// Those of the members that stay, if the gang needs one.
std::set<std::string> ZonesOfGang(const Work& pod, const Allocations& others, const Objects& told) {
  std::set<std::string> zones;
  for (const auto& [other, grant] : others) {
    if (pod.needs_one_zone && other->gang == pod.gang && !other->terminating &&
        told.machines.contains(grant->node()))
      zones.insert(ZoneOf(grant->node()));
  }
  return zones;
}

std::string CheckQueue(const Allocation& added, Allocations all, const Objects& told) {
  const Work& pod = *added.pod;
  if (!pod.team.empty() && !told.teams.contains(pod.team)) return "its queue is unknown";
  all.push_back(added);
  const ShareModel shares(all, told);
  if (!shares.IsWithinCapability(pod.team, 0)) return "passes its queue's capability";
  // Its turn may have come before the shares changed, and before borrowers that have started.
  if (!pod.is_protected || pod.teams_version != told.teams.version) return "";
  // Or while the node of its queue's other pods was gone.
  if (std::ranges::any_of(told.machines,
                          [&](const auto& m) { return m.second.returned_at > pod.made_at; }))
    return "";
  // A whole card may have grown since, too.
  std::erase_if(all, [](const Allocation& other) {
    return !other.pod->is_protected || other.pod->memory_mib == 0;
  });
  return ShareModel(all, told).IsWithinShare(pod.team, 0) ? "" : "borrows, and is protected";
}

std::vector<const Work*> MembersOf(const Work& pod, const Objects& told) {
  std::vector<const Work*> members;
  for (const auto& [key, other] : told.pods) {
    if (pod.gang.empty() ? key == pod.key() : other.gang == pod.gang) members.push_back(&other);
  }
  return members;
}

int PriorityOfJob(const Work& pod, const Objects& told) {
  return std::ranges::min(MembersOf(pod, told), {}, &Work::priority)->priority;
}

// `staying` leaves out all that the cycle may have counted as gone.
std::string CheckRight(const v1::Proposal& proposal, const v1::Eviction& eviction,
                       const Work& victim, const ShareModel& before, const ShareModel& staying,
                       const Objects& told) {
  const Work* preemptor =
      proposal.placements().empty() ? nullptr : told.Find(proposal.placements(0).pod());
  if (preemptor == nullptr || eviction.rule() == v1::Eviction::RULE_DEFRAG) return "";
  if (preemptor->team == victim.team) {
    return PriorityOfJob(*preemptor, told) > PriorityOfJob(victim, told)
               ? ""
               : "for a job of no more priority";
  }
  int64_t wanted_mib = 0;
  for (const v1::Placement& placement : proposal.placements()) {
    if (const Work* member = told.Find(placement.pod()))
      wanted_mib += std::max(member->memory_mib, 1);
  }
  if (eviction.rule() != v1::Eviction::RULE_BALANCE &&
      !staying.IsOwed(preemptor->team, wanted_mib, victim.team))
    return "for a queue that is not owed so much";
  return before.HasBorrowed(victim.team, preemptor->team) ? "" : "from a queue within its share";
}

std::vector<v1::Eviction> MovesIn(const v1::WatchResponse& news) {
  std::vector<v1::Eviction> moves;
  for (const v1::Proposal& proposal : news.proposals()) {
    std::ranges::copy_if(proposal.evictions(), std::back_inserter(moves), [](const auto& eviction) {
      return eviction.rule() == v1::Eviction::RULE_DEFRAG ||
             eviction.rule() == v1::Eviction::RULE_BALANCE;
    });
  }
  return moves;
}

// A save is trusted after a tenth of the interval, and is fresh for two minutes more.
bool AllowsMove(const Work& pod, absl::Time now) {
  if (pod.moves != Moves::kAfterSaves) return pod.moves == Moves::kAnyTime;
  const absl::Duration interval = absl::Minutes(kMinutesBetweenSaves);
  for (absl::Time save = pod.started + interval; save <= now; save += interval) {
    if (now >= save + absl::Minutes(1) && now <= save + absl::Minutes(3)) return true;
  }
  return false;
}

// Whether `count` pods like this one fit in the zone, or anywhere if that is empty.
bool SurelyFit(const Work& pod, int count, std::string_view zone, int64_t least_card_mib,
               const Allocations& assigned, const Objects& told) {
  Use use(assigned);
  // A MIG card may round any share up.
  const bool has_mig = std::ranges::any_of(
      told.machines, [](const auto& entry) { return entry.second.cards.front().mig; });
  const int64_t most_mib =
      int64_t{count} * (pod.memory_mib == 0 || (has_mig && (count > 1 || !pod.team.empty()))
                            ? kMigCardMib
                            : pod.memory_mib);
  if (pod.namespace_name == kLimited && use.quota_mib + most_mib > kQuotaMib) return false;
  const ShareModel shares(assigned, told);
  if (!shares.IsWithinCapability(pod.team, most_mib) ||
      (pod.is_protected && !shares.IsWithinShare(pod.team, most_mib)))
    return false;

  for (const auto& [name, machine] : told.machines) {
    if (!zone.empty() && ZoneOf(name) != zone) continue;
    if (machine.dra != pod.has_claim) continue;
    int on_cards = 0;
    for (const Card& card : machine.cards) {
      if (card.memory_mib >= least_card_mib) on_cards += RoomOn(card, use.cards[card.id], pod);
    }
    if (NeedsOwnNode(pod)) on_cards = HasRivalOn(name, pod, assigned) ? 0 : std::min(on_cards, 1);
    count -= std::clamp((kCpusPerNode - use.cpus[name]) / pod.cpus, 0, on_cards);
  }
  return count <= 0;
}

}  // namespace

std::string CheckGrant(const Allocation& added, const Allocations& others, const Objects& told) {
  const auto& [pod, grant] = added;
  const auto fault = [&](const auto&... what) {
    return absl::StrCat("the grant of ", pod->key(), " on ", grant->node(), ": ", what...);
  };
  const auto machine = told.machines.find(grant->node());
  if (machine == told.machines.end()) return fault("the node is gone");
  if (machine->second.dra == grant->claims().empty()) return fault("goes by the wrong driver");
  if (grant->devices_size() != pod->containers * pod->cards) return fault("has too few cards");
  if (HasRivalOn(grant->node(), *pod, others)) return fault("breaks its port or anti-affinity");
  if (const std::set<std::string> zones = ZonesOfGang(*pod, others, told);
      !zones.empty() && !zones.contains(ZoneOf(grant->node())))
    return fault("is outside its gang's zone");
  if (std::string wrong = CheckQueue(added, others, told); !wrong.empty()) return fault(wrong);

  Use use(others);
  use.Add(added);
  if (use.cpus[grant->node()] > kCpusPerNode) return fault("the node is short of CPU");
  if (pod->namespace_name == kLimited && use.quota_mib > kQuotaMib)
    return fault("passes the quota");
  std::set<std::pair<std::string, std::string>> device_shares;
  for (const v1::DeviceShare& share : grant->devices()) {
    const auto card = std::ranges::find(machine->second.cards, share.id(), &Card::id);
    if (card == machine->second.cards.end()) return fault(share.id(), " is not there");
    if (!device_shares.emplace(share.container(), share.id()).second && !card->mig) {
      return fault(share.id(), " is given twice");
    }
    const std::string wrong = CheckShare(*pod, share, *card, use.cards[share.id()]);
    if (!wrong.empty()) return fault(share.id(), " ", wrong);
  }
  return "";
}

std::string CheckLedger(const v1::InventoryResponse& inventory, const Allocations& assigned,
                        int all_nodes) {
  Use use(assigned);
  const auto differs = [](std::string_view what, int64_t in_ledger, int64_t rebuilt) {
    return absl::StrCat("the books have ", in_ledger, " of ", what, ", and a rebuild has ",
                        rebuilt);
  };
  for (const v1::NodeInventory& node : inventory.nodes()) {
    const int64_t cpus = node.resources(0).used() / 1000;
    if (cpus != use.cpus[node.name()]) return differs(node.name(), cpus, use.cpus[node.name()]);
    for (const v1::DeviceInventory& device : node.devices()) {
      const CardUse& card = use.cards[device.id()];
      const v1::DeviceAmounts& used = device.used();
      if (used.memory_mib() != card.memory_mib) {
        return differs(device.id(), used.memory_mib(), card.memory_mib);
      }
      if (used.slots() != card.slots) return differs(device.id(), used.slots(), card.slots);
    }
  }
  // Room that is only kept counts against the quota too, even on a node that has just gone.
  const int64_t quota_mib = inventory.quotas(0).used();
  const bool may_be_more = CountReserved(inventory) > 0 || inventory.nodes_size() < all_nodes;
  if (quota_mib == use.quota_mib || (quota_mib > use.quota_mib && may_be_more)) return "";
  return differs("the quota", quota_mib, use.quota_mib);
}

std::string CheckGangIsWhole(const Work& member, const v1::InventoryResponse& inventory,
                             const Allocations& assigned, const Objects& told) {
  std::set<std::string> with_room;
  for (const auto& [pod, grant] : assigned) {
    if (pod->gang == member.gang) with_room.insert(pod->name);
  }
  // Binds are not atomic, so a gang that has begun goes on even if it loses a member.
  if (with_room.size() > 1) return "";
  ForEachReserved(inventory, [&](const v1::Resident& resident) {
    const Work* pod = told.Find(resident.pod());
    if (pod != nullptr && pod->gang == member.gang) with_room.insert(pod->name);
  });
  if (std::ssize(with_room) >= member.gang_size) return "";
  return absl::StrCat(member.key(), " is granted while ", with_room.size(), " of its gang of ",
                      member.gang_size, " have room");
}

std::string CheckEvictions(const v1::WatchResponse& news, const Allocations& assigned,
                           const Objects& told) {
  std::set<std::string> leaving;
  for (const v1::Proposal& proposal : news.proposals()) {
    for (const v1::Eviction& eviction : proposal.evictions()) leaving.insert(eviction.name());
    for (const v1::PodRef& pod : proposal.leaving()) leaving.insert(pod.name());
  }
  Allocations others = assigned;
  std::erase_if(others, [&](const Allocation& other) { return leaving.contains(other.pod->name); });
  const ShareModel before(assigned, told);
  const ShareModel staying(others, told);

  int disruptions = 0;
  for (const v1::Proposal& proposal : news.proposals()) {
    for (const v1::Eviction& eviction : proposal.evictions()) {
      const auto found = told.pods.find(absl::StrCat(eviction.namespace_(), "/", eviction.name()));
      if (found == told.pods.end()) return eviction.name() + " is evicted, and does not exist";
      const auto& [key, victim] = *found;
      if (victim.is_protected) return key + " is evicted, and is protected";
      disruptions += victim.is_guarded && !proposal.placements().empty() ? 1 : 0;
      if (told.budget && disruptions > told.budget->allowed)
        return key + " is evicted past its budget";
      const std::string wrong = CheckRight(proposal, eviction, victim, before, staying, told);
      if (!wrong.empty()) return absl::StrCat(key, " is evicted ", wrong);
    }
  }
  return "";
}

bool HasMoves(const v1::WatchResponse& news) { return !MovesIn(news).empty(); }

std::string CheckMoves(const v1::WatchResponse& news, const v1::InventoryResponse& inventory,
                       const Objects& told, absl::Time now) {
  std::set<std::string> with_room;
  ForEachReserved(inventory, [&](const v1::Resident& one) { with_room.insert(one.pod().name()); });
  for (const v1::Eviction& move : MovesIn(news)) {
    const Work& pod = told.pods.at(absl::StrCat(move.namespace_(), "/", move.name()));
    if (!AllowsMove(pod, now)) return pod.key() + " is moved, and does not allow that now";
    if (move.rule() == v1::Eviction::RULE_BALANCE) {
      if (now < pod.started + absl::Hours(4)) return pod.key() + " gives way before its turn is up";
    } else if (!with_room.contains(pod.name)) {
      return pod.key() + " is moved, and has no place";
    }
  }
  return "";
}

int CountReserved(const v1::InventoryResponse& inventory) {
  int count = 0;
  ForEachReserved(inventory, [&](const v1::Resident&) { ++count; });
  return count;
}

bool CouldSurelyStart(const Work& pod, const Allocations& assigned, const Objects& told) {
  if (pod.cards > 1 || pod.containers > 1 || pod.rule == Rule::kSameZone ||
      pod.rule == Rule::kZoneSpread)
    return false;
  const std::vector<const Work*> members = MembersOf(pod, told);
  if (std::ssize(members) < pod.gang_size) return false;

  // Room for the largest member is room for any, unless it is a whole card smaller than a share.
  Work largest = pod;
  int64_t least_card_mib = 0;
  int missing = pod.gang_size;
  for (const Work* member : members) {
    if (member->bound && !told.machines.contains(member->bound->node())) return false;
    missing -= member->bound ? 1 : 0;
    largest.cpus = std::max(largest.cpus, member->cpus);
    largest.cores = std::max(largest.cores, member->cores);
    least_card_mib = std::max<int64_t>(least_card_mib, member->memory_mib);
    if (largest.memory_mib > 0)
      largest.memory_mib =
          member->memory_mib == 0 ? 0 : std::max(largest.memory_mib, member->memory_mib);
  }
  std::set<std::string> zones = ZonesOfGang(pod, assigned, told);
  if (zones.size() > 1) return false;
  if (zones.empty())
    zones = pod.needs_one_zone ? std::set<std::string>{"a", "b"} : std::set<std::string>{""};
  return std::ranges::any_of(zones, [&](const std::string& zone) {
    return SurelyFit(largest, std::max(missing, 1), zone, least_card_mib, assigned, told);
  });
}
}  // namespace berth::faults
