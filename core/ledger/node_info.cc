#include "core/ledger/node_info.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <string_view>
#include <tuple>

#include "absl/log/absl_check.h"
#include "core/model/profiles.h"

namespace berth {
namespace {

bool IsPlain(const DeviceShare& device_share) { return device_share.plain; }

// What `device_share` takes of a card. A pod's allocation record omits some of that, and the card
// may have been configured differently since.
Share ChargeFor(const DeviceShare& device_share, const Pod& pod, const DeviceKind& kind) {
  const Share& capacity = kind.capacity;
  Share share = device_share.share;
  const bool is_cut_otherwise =
      (share.slices == 0) != (capacity.slices == 0) || !Includes(capacity.slices, share.slices);
  if (device_share.plain || share.memory_mib == 0 || is_cut_otherwise) {
    share.memory_mib = capacity.memory_mib;
  }
  if (is_cut_otherwise) share.slices = capacity.slices;
  if (kind.profiles.empty() && capacity.classes == 0) return share;

  if (const Profile* profile = kind.profiles.Of(share)) share.slots = profile->share.slots;
  const CardDemand* demand = pod.request->DemandOf(device_share.container, device_share.vendor);
  if (demand == nullptr) return share;
  share.classes = demand->classes;
  if (demand->takes_all_slices) share.slices = capacity.slices;
  return share;
}

}  // namespace

NodeInfo::NodeInfo(NodeId id, std::string name)
    : id_(id), node_(std::make_shared<Node>(Node{.name = std::move(name)})) {}

void NodeInfo::SetNode(std::optional<Node> node) {
  known_ = node.has_value();
  present_ = node && !node->outside_pool;
  node_ = std::make_shared<Node>(node ? *std::move(node) : Node{.name = name()});
  unrestricted_ = NodeAdmits(Request(), *this, nullptr);
  load_.allocatable = node_->allocatable;
  load_.interconnect = node_->interconnect;
  has_instances_ = has_geometry_ = false;
  for (size_t i = 0; i < node_->devices.size(); ++i) {
    const DeviceKind& kind = *node_->devices[i].kind;
    const bool is_die = node_->interconnect.get() != nullptr &&
                        node_->interconnect->places[i].card != Interconnect::kNoCard;
    has_instances_ |= kind.instanced;
    if (kind.is_dra()) continue;
    has_geometry_ |=
        is_die || kind.capacity.slices != 0 || kind.wiring != nullptr || kind.one_card_per_pod;
  }
  pool_uses_.clear();
  for (const PoolView& view : node_->pools)
    pool_uses_.push_back(std::make_shared<PoolUse>(view.pool->key, view.pool));
  load_.devices.clear();
  ForEachOccupant([&](const Allocation& allocation) { CountClaims(allocation, 1); });
  Reassign();
}

void NodeInfo::Reassign() {
  load_.devices.clear();
  for (const Device& device : node_->devices) {
    load_.devices.push_back({device.kind.get(), device.kind->capacity, device.numa, device.state});
  }
  residents_.assign(node_->devices.size(), {});
  unaccounted_.clear();

  // Plain cards go to assigned pods before reservations, and first to those that had some.
  std::vector<Allocation*> in_order;
  in_order.reserve(allocations_.size() + reservations_.size());
  for (auto& [pod, allocation] : allocations_) in_order.push_back(&allocation);
  for (Allocation& reserved : reservations_) in_order.push_back(&reserved);
  if (std::exchange(short_of_plain_cards_, false)) {
    for (Allocation* allocation : in_order) std::erase_if(allocation->device_shares, IsPlain);
  }
  std::ranges::sort(in_order, {}, [](const Allocation* allocation) {
    return std::tuple(allocation->kind, allocation->device_shares.empty(),
                      std::string_view(allocation->pod->key));
  });
  for (Allocation* allocation : in_order) AddResidents(*allocation);
  for (size_t pool = 0; pool < pool_uses_.size(); ++pool) RefreshDraCards(pool);
}

void NodeInfo::Add(Allocation allocation) {
  const Occupant occupant = allocation.occupant();
  const Pod* pod = occupant.pod;
  load_.used += pod->request->launch;
  if (pod->request->sharing.get() != nullptr) ++sharing_rules_;
  if (pod->request->ClosesCards()) closing_.push_back(occupant);
  mounts_ += std::ssize(pod->volumes);
  if (!pod->constraints().ports.empty()) {
    const auto key_of = [](const Occupant& other) { return std::tie(other.pod->key, other.kind); };
    with_ports_.insert(std::ranges::upper_bound(with_ports_, key_of(occupant), {}, key_of),
                       occupant);
  }
  CountClaims(allocation, 1);
  if (occupant.is_reservation()) {
    AddResidents(reservations_.emplace_back(std::move(allocation)));
    return;
  }

  // Shrink, or each node would keep memory for the most pods that it ever had.
  if (allocations_.capacity() > 2 * allocations_.size() + 16) allocations_.rehash(0);
  const auto [entry, added] = allocations_.try_emplace(pod, std::move(allocation));
  ABSL_CHECK(added) << pod->key;
  if (pod->size_unknown) {
    unsized_.insert(std::ranges::upper_bound(unsized_, pod->key, {}, &Pod::key), pod);
  }
  AddResidents(entry->second);
  if (short_of_plain_cards_ && !reservations_.empty()) Reassign();
}

Allocation NodeInfo::Remove(Occupant occupant) {
  const Pod& pod = *occupant.pod;
  Allocation removed;
  if (occupant.is_reservation()) {
    const auto entry = std::ranges::find(reservations_, occupant, &Allocation::occupant);
    ABSL_CHECK(entry != reservations_.end()) << pod.key;
    removed = std::move(*entry);
    reservations_.erase(entry);
  } else {
    auto entry = allocations_.extract(&pod);
    ABSL_CHECK(entry) << pod.key;
    removed = std::move(entry.mapped());
    std::erase(unsized_, &pod);
  }
  load_.used -= pod.request->launch;
  if (pod.request->sharing.get() != nullptr) --sharing_rules_;
  std::erase(closing_, occupant);
  std::erase(with_ports_, occupant);
  mounts_ -= std::ssize(pod.volumes);
  const auto is_its = [&](const Resident& resident) { return resident.occupant() == occupant; };
  for (const DeviceShare& device_share : removed.device_shares) {
    const std::optional<int> device = FindDevice(device_share);
    if (device && std::erase_if(residents_[*device], is_its) > 0)
      load_.devices[*device] = LoadOf(*device, true);
  }
  for (size_t device = 0; !removed.claims.empty() && device < residents_.size(); ++device) {
    if (std::erase_if(residents_[device], is_its) > 0) load_.devices[device] = LoadOf(device, true);
  }
  CountClaims(removed, -1);
  if (std::erase_if(unaccounted_, [&](const Unaccounted& u) { return u.occupant == occupant; }) > 0)
    RefreshStates();
  if (short_of_plain_cards_) Reassign();
  return removed;
}

const Allocation& NodeInfo::AllocationOf(Occupant occupant) const {
  return occupant.is_reservation()
             ? *std::ranges::find(reservations_, occupant, &Allocation::occupant)
             : allocations_.at(occupant.pod);
}

void NodeInfo::SetPays(Occupant occupant, std::string_view claim, bool pays) {
  for (ClaimUse& use : const_cast<Allocation&>(AllocationOf(occupant)).claims) {
    if (use.claim->key == claim) use.pays = pays;
  }
}

void NodeInfo::CountClaims(const Allocation& allocation, int sign) {
  for (const ClaimUse& use : allocation.claims) {
    const auto keys = PoolsOf(*use.claim);
    for (const std::shared_ptr<const PoolUse>& before : pool_uses_) {
      if (std::ranges::count(keys, before->pool()->key) == 0) continue;
      auto after = std::make_shared<PoolUse>(*before);
      after->Count(use.claim, allocation.kind, sign);
      SetPoolUse(std::move(after));
    }
  }
}

void NodeInfo::SetPoolUse(std::shared_ptr<const PoolUse> use) {
  const auto view = std::ranges::find(node_->pools, use->pool(), &PoolView::pool);
  if (view == node_->pools.end()) return;
  const size_t position = view - node_->pools.begin();
  pool_uses_[position] = std::move(use);
  // There are no loads yet while the node is being set.
  if (!load_.devices.empty()) RefreshDraCards(position);
}

void NodeInfo::RefreshDraCards(size_t pool) {
  const std::vector<int32_t>& cards = node_->pools[pool].cards;
  if (cards.empty()) return;
  absl::InlinedVector<Share, 8> used(load_.devices.size());
  for (const PoolUse::Holder& holder : pool_uses_[pool]->holders()) {
    ForEachCardOf(*holder.claim, *node_,
                  [&](int32_t card, const Share& share) { used[card] += share; });
  }
  for (const int32_t card : cards) {
    if (card != PoolDevice::kNone)
      load_.devices[card].free = load_.devices[card].kind->capacity - used[card];
  }
}

Share NodeInfo::ReservedOn(int device) const {
  Share reserved;
  for (size_t pool = 0; pool < pool_uses_.size(); ++pool) {
    if (std::ranges::count(node_->pools[pool].cards, device) == 0) continue;
    for (const PoolUse::Holder& holder : pool_uses_[pool]->holders()) {
      if (holder.assigned > 0) continue;
      ForEachCardOf(*holder.claim, *node_, [&](int32_t card, const Share& share) {
        if (card == device) reserved += share;
      });
    }
  }
  return reserved;
}

// A DRA card's load comes from its claims, as they may have several pods or none.
void NodeInfo::AddClaimResidents(const Allocation& allocation) {
  const Pod& pod = *allocation.pod;
  const bool exclusive = pod.request->card_policy.exclusive;
  for (const ClaimUse& use : allocation.claims) {
    ForEachCardOf(*use.claim, *node_, [&](int32_t card, const Share& share) {
      residents_[card].push_back({&pod, 0, ContainerRole::kApp, exclusive, allocation.kind, share});
      load_.devices[card].exclusive |= exclusive;
    });
  }
}

const Pod& NodeInfo::FirstUnaccounted(VendorId vendor) const {
  return *std::ranges::find(unaccounted_, vendor, &Unaccounted::vendor)->occupant.pod;
}

void NodeInfo::ForEachOccupant(absl::FunctionRef<void(const Allocation&)> visit) const {
  for (const auto& [pod, allocation] : allocations_) visit(allocation);
  for (const Allocation& reserved : reservations_) visit(reserved);
}

DeviceLoad NodeInfo::DeviceInUse(int device) const {
  if (reservations_.empty()) return load_.devices[device];
  DeviceLoad load = LoadOf(device, false);
  load.state = StateOf(device, false);
  return load;
}

DeviceState NodeInfo::StateOfCard(int first, int count) const {
  for (int device = first + 1; device < first + count; ++device) {
    if (StateOf(device, false) == DeviceState::kInService) return DeviceState::kInService;
  }
  return StateOf(first, false);
}

Resources NodeInfo::ResourcesInUse() const {
  Resources used = load_.used;
  for (const Allocation& reserved : reservations_) used -= reserved.pod->request->launch;
  return used;
}

std::vector<const Pod*> NodeInfo::PodsOn(int device) const {
  std::vector<const Pod*> pods;
  for (const Resident& resident : residents_[device]) {
    if (resident.occupant().is_reservation()) continue;
    if (pods.empty() || pods.back() != resident.pod) pods.push_back(resident.pod);
  }
  std::ranges::sort(pods, {}, &Pod::key);
  return pods;
}

std::vector<Unaccounted> NodeInfo::UnaccountedPods() const {
  std::vector<Unaccounted> pods = unaccounted_;
  std::erase_if(pods, [](const Unaccounted& entry) { return entry.occupant.is_reservation(); });
  return pods;
}

std::optional<int> NodeInfo::FindDevice(const DeviceShare& device_share) const {
  const Device* device = berth::FindDevice(*node_, device_share);
  if (device == nullptr) return std::nullopt;
  return device - node_->devices.data();
}

bool NodeInfo::HasPlainCards(const CardDemand& demand) const {
  return std::ranges::any_of(load_.devices, [&](const DeviceLoad& device) {
    return device.kind->plain && demand.IsCountedAs(*device.kind);
  });
}

bool NodeInfo::HasSharesFor(const Allocation& allocation, const CardDemand& demand) const {
  return std::ranges::any_of(allocation.device_shares, [&](const DeviceShare& device_share) {
    if (device_share.vendor != demand.vendor) return false;
    if (!device_share.plain) return demand.resource.get() == nullptr;
    return demand.IsCountedAs(*berth::FindDevice(*node_, device_share)->kind);
  });
}

bool NodeInfo::HasLostPlainCard(const Allocation& allocation) const {
  return std::ranges::any_of(
      allocation.device_shares | std::views::filter(IsPlain), [&](const DeviceShare& device_share) {
        const std::optional<int> position = FindDevice(device_share);
        if (!position || !load_.devices[*position].idle()) return true;
        const Device& device = node_->devices[*position];
        return device.state != DeviceState::kInService ||
               device_share.share != device.kind->capacity ||
               std::ranges::none_of(allocation.pod->request->cards, [&](const CardDemand& demand) {
                 return demand.container == device_share.container &&
                        demand.IsCountedAs(*device.kind);
               });
      });
}

// For all the pod's demands that name the same resource as `first`. The kubelet hands an init
// container's cards on to the containers after it.
void NodeInfo::AssignPlainCards(Allocation& allocation, const CardDemand& first) {
  // Those in service come first on the node.
  std::vector<const Device*> idle;
  for (size_t i = 0; i < node_->devices.size(); ++i) {
    const DeviceLoad& device = load_.devices[i];
    if (device.kind->plain && first.IsCountedAs(*device.kind) && device.idle())
      idle.push_back(&node_->devices[i]);
  }
  size_t kept = 0;
  for (const CardDemand& demand : allocation.pod->request->limits()) {
    if (demand.vendor != first.vendor || demand.resource != first.resource) continue;
    const size_t end = std::min(idle.size(), kept + demand.count);
    if (end < kept + demand.count) short_of_plain_cards_ = true;
    for (size_t i = kept; i < end; ++i) {
      short_of_plain_cards_ |= idle[i]->state != DeviceState::kInService;
      allocation.device_shares.push_back(
          {demand.container, demand.vendor, idle[i]->id, idle[i]->kind->capacity, true});
    }
    if (demand.role != ContainerRole::kInit) kept = end;
  }
}

void NodeInfo::AddResidents(Allocation& allocation) {
  const Pod& pod = *allocation.pod;
  const Occupant occupant = allocation.occupant();
  if (HasLostPlainCard(allocation)) std::erase_if(allocation.device_shares, IsPlain);

  for (const VendorId vendor : allocation.broken_records) MarkUnaccounted(occupant, vendor);
  if (pod.cards_unknown && allocation.device_shares.empty()) {
    for (const DeviceLoad& device : load_.devices) MarkUnaccounted(occupant, device.kind->vendor);
  }
  AddClaimResidents(allocation);
  for (const CardDemand& demand : pod.request->cards) {
    if (allocation.IsServedByClaim(demand, *node_)) continue;
    BlockOtherNames(occupant, demand);
    if (HasSharesFor(allocation, demand)) continue;
    // A slice or replica with a name of its own cannot be any other device.
    if (HasPlainCards(demand) || demand.resource.get() != nullptr) {
      AssignPlainCards(allocation, demand);
    } else {
      MarkUnaccounted(occupant, demand.vendor);
    }
  }

  for (const DeviceShare& device_share : allocation.device_shares) {
    const std::optional<int> device = FindDevice(device_share);
    if (!device) {
      // A share on a node that lists no shared cards shows that its cards are not plain after all.
      // Elsewhere the card has gone, and is charged again if it returns.
      if (HasPlainCards({.vendor = device_share.vendor}))
        MarkUnaccounted(occupant, device_share.vendor);
      continue;
    }
    // The kubelet keeps a plain card for as long as the pod runs.
    const ContainerRole role = device_share.RoleIn(pod);
    if (pod.init_finished && role == ContainerRole::kInit && !device_share.plain) continue;
    residents_[*device].push_back({&pod, device_share.container, role,
                                   pod.request->card_policy.exclusive, allocation.kind,
                                   ChargeFor(device_share, pod, *load_.devices[*device].kind)});
    load_.devices[*device] = LoadOf(*device, true);
  }
}

// Two device plugins may offer the same cards, and neither knows what the other has handed out.
void NodeInfo::BlockOtherNames(Occupant occupant, const CardDemand& demand) {
  const std::vector<DeviceLoad>& devices = load_.devices;
  if (devices.empty() || (devices.front().kind->vendor == demand.vendor &&
                          devices.back().kind->vendor == demand.vendor)) {
    return;
  }
  for (const Device& device : node_->devices) {
    if (device.kind->hardware == demand.hardware && device.kind->vendor != demand.vendor &&
        device.state == DeviceState::kInService && !device.kind->is_dra()) {
      MarkUnaccounted(occupant, device.kind->vendor);
    }
  }
}

void NodeInfo::MarkUnaccounted(Occupant occupant, VendorId vendor) {
  const auto order = [](const Unaccounted& entry) {
    const auto [pod, kind] = entry.occupant;
    return std::tuple(std::string_view(pod->key), entry.vendor, kind, pod);
  };
  const Unaccounted entry{occupant, vendor};
  const auto place = std::ranges::lower_bound(unaccounted_, order(entry), {}, order);
  if (place != unaccounted_.end() && order(*place) == order(entry)) return;
  unaccounted_.insert(place, entry);
  RefreshStates();
}

DeviceLoad NodeInfo::LoadOf(int device, bool with_reservations) const {
  DeviceLoad load = load_.devices[device];
  load.exclusive = false;
  load.free = load.kind->capacity - SumByPod<Share>(
                                        residents_[device],
                                        [&](const Occupant& occupant) {
                                          return with_reservations || !occupant.is_reservation();
                                        },
                                        [&](const Resident& resident) {
                                          load.exclusive |= resident.exclusive;
                                          return resident.share;
                                        });
  if (load.kind->is_dra())
    load.free = load_.devices[device].free + (with_reservations ? Share() : ReservedOn(device));
  // The cores of instances are rounded up, so those of a full card may add up to more than it has.
  if (load.kind->instanced) load.free.cores = std::max(load.free.cores, 0);
  return load;
}

DeviceState NodeInfo::StateOf(int device, bool with_reservations) const {
  const Device& reported = node_->devices[device];
  const bool in_doubt = std::ranges::any_of(unaccounted_, [&](const Unaccounted& entry) {
    return entry.vendor == reported.kind->vendor && !reported.kind->is_dra() &&
           (with_reservations || !entry.occupant.is_reservation());
  });
  return in_doubt && reported.state == DeviceState::kInService ? DeviceState::kUnaccounted
                                                               : reported.state;
}

void NodeInfo::RefreshStates() {
  for (int i = 0; i < std::ssize(load_.devices); ++i) load_.devices[i].state = StateOf(i, true);
}

}  // namespace berth
