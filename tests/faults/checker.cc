#include "tests/faults/checker.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"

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
      if (pod->namespace_name == kLimited) quota_mib += share.memory_mib();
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

}  // namespace

std::string CheckGrant(const Allocation& added, const Allocations& others, const Objects& told) {
  const auto& [pod, grant] = added;
  const auto fault = [&](const auto&... what) {
    return absl::StrCat("the grant of ", pod->key(), " on ", grant->node(), ": ", what...);
  };
  const auto machine = told.machines.find(grant->node());
  if (machine == told.machines.end()) return fault("the node is gone");
  if (grant->devices_size() != pod->containers * pod->cards) return fault("has too few cards");
  if (HasRivalOn(grant->node(), *pod, others)) return fault("breaks its port or anti-affinity");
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
  const bool may_be_more = HasReservations(inventory) || inventory.nodes_size() < all_nodes;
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

std::string CheckEvictions(const v1::Proposal& proposal, const Objects& told) {
  for (const v1::Eviction& eviction : proposal.evictions()) {
    const auto victim = told.pods.find(absl::StrCat(eviction.namespace_(), "/", eviction.name()));
    if (victim == told.pods.end()) return eviction.name() + " is evicted, and does not exist";
    if (victim->second.is_protected) return victim->first + " is evicted, and is protected";
    for (const v1::Placement& placement : proposal.placements()) {
      const Work* preemptor = told.Find(placement.pod());
      if (preemptor == nullptr || preemptor->priority > victim->second.priority) continue;
      return absl::StrCat(victim->first, " is evicted for ", preemptor->key(),
                          ", of no more priority");
    }
  }
  return "";
}

bool HasReservations(const v1::InventoryResponse& inventory) {
  bool keeps = false;
  ForEachReserved(inventory, [&](const v1::Resident&) { keeps = true; });
  return keeps;
}

bool SurelyFit(const Work& pod, int count, const Allocations& assigned, const Objects& told) {
  if (pod.rule == Rule::kSameZone || pod.rule == Rule::kZoneSpread) return false;
  Use use(assigned);
  constexpr int kLargestCardMib = kMigCardMib;
  // A MIG card may round any share up.
  const bool has_mig = std::ranges::any_of(
      told.machines, [](const auto& entry) { return entry.second.cards.front().mig; });
  const int most_mib =
      pod.memory_mib == 0 || (has_mig && count > 1) ? kLargestCardMib : pod.memory_mib;
  if (pod.namespace_name == kLimited && use.quota_mib + int64_t{count} * most_mib > kQuotaMib) {
    return false;
  }
  for (const auto& [name, machine] : told.machines) {
    int on_cards = 0;
    for (const Card& card : machine.cards) on_cards += RoomOn(card, use.cards[card.id], pod);
    if (NeedsOwnNode(pod)) on_cards = HasRivalOn(name, pod, assigned) ? 0 : std::min(on_cards, 1);
    count -= std::clamp((kCpusPerNode - use.cpus[name]) / pod.cpus, 0, on_cards);
  }
  return count <= 0;
}

}  // namespace berth::faults
