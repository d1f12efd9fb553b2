#include "core/ledger/node_info.h"

#include <algorithm>
#include <tuple>

#include "absl/log/absl_check.h"

namespace berth {
namespace {

bool IsPlain(const DeviceShare& device_share) { return device_share.plain; }

// What `device_share` takes of a card. A record leaves some of that out, and may be of a card that
// has since been set up otherwise.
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

NodeInfo::NodeInfo(NodeId id, std::string name) : id_(id) { node_.name = std::move(name); }

void NodeInfo::SetNode(std::optional<Node> node) {
  present_ = node.has_value();
  node_ = node ? *std::move(node) : Node{.name = node_.name};
  load_.allocatable = node_.allocatable;
  load_.interconnect = node_.interconnect;
  has_instances_ = has_geometry_ = false;
  for (size_t i = 0; i < node_.devices.size(); ++i) {
    const DeviceKind& kind = *node_.devices[i].kind;
    const bool is_die = node_.interconnect.get() != nullptr &&
                        node_.interconnect->places[i].card != Interconnect::kNoCard;
    has_instances_ |= kind.instanced;
    has_geometry_ |=
        is_die || kind.capacity.slices != 0 || kind.wiring != nullptr || kind.one_card_per_pod;
  }
  Reassign();
}

void NodeInfo::Reassign() {
  load_.devices.clear();
  for (const Device& device : node_.devices) {
    load_.devices.push_back({device.kind.get(), device.kind->capacity, device.numa, device.state});
  }
  residents_.assign(node_.devices.size(), {});
  unaccounted_.clear();

  // Pods that have seats go first, so that the others do not take their plain cards.
  std::vector<Allocation*> in_order;
  in_order.reserve(allocations_.size());
  for (auto& [pod, allocation] : allocations_) {
    if (short_of_plain_cards_) std::erase_if(allocation.device_shares, IsPlain);
    in_order.push_back(&allocation);
  }
  short_of_plain_cards_ = false;
  std::ranges::sort(in_order, {}, [](const Allocation* allocation) {
    return std::tuple(allocation->device_shares.empty(), std::string_view(allocation->pod->key));
  });
  for (Allocation* allocation : in_order) AddResidents(*allocation);
}

void NodeInfo::Add(Allocation allocation) {
  const Pod* pod = allocation.pod.get();
  // Otherwise every node would in time keep room for the most pods that it ever had.
  if (allocations_.capacity() > 4 * allocations_.size() + 16)
    allocations_.rehash(2 * allocations_.size());
  const auto [entry, added] = allocations_.try_emplace(pod);
  ABSL_CHECK(added) << pod->key;
  entry->second = std::move(allocation);
  load_.used += pod->request->launch;
  if (pod->request->sharing.get() != nullptr) ++sharing_rules_;
  if (pod->request->ClosesCards()) closing_.push_back(pod);
  if (pod->size_unknown) {
    unsized_.insert(std::ranges::upper_bound(unsized_, pod->key, {}, &Pod::key), pod);
  }
  AddResidents(entry->second);
}

Allocation NodeInfo::Remove(const Pod& pod) {
  auto entry = allocations_.extract(&pod);
  ABSL_CHECK(entry) << pod.key;
  load_.used -= pod.request->launch;
  if (pod.request->sharing.get() != nullptr) --sharing_rules_;
  std::erase(unsized_, &pod);
  std::erase(closing_, &pod);
  const auto is_pod = [&](const auto& holder) { return holder.pod == &pod; };
  for (const DeviceShare& device_share : entry.mapped().device_shares) {
    const std::optional<int> device = FindDevice(device_share);
    if (device && std::erase_if(residents_[*device], is_pod) > 0) Recount(*device);
  }
  if (std::erase_if(unaccounted_, is_pod) > 0) RefreshStates();
  if (short_of_plain_cards_) Reassign();
  return std::move(entry.mapped());
}

std::optional<int> NodeInfo::FindDevice(const DeviceShare& device_share) const {
  const Device* device = berth::FindDevice(node_, device_share);
  if (device == nullptr) return std::nullopt;
  return device - node_.devices.data();
}

bool NodeInfo::HasPlainCards(VendorId vendor) const {
  return std::ranges::any_of(load_.devices, [&](const DeviceLoad& device) {
    return device.kind->plain && device.kind->vendor == vendor;
  });
}

// The kubelet hands an init container's cards on to the containers after it.
void NodeInfo::AssignPlainCards(Allocation& allocation, VendorId vendor) {
  std::vector<const Device*> idle;
  for (size_t i = 0; i < node_.devices.size(); ++i) {
    if (load_.devices[i].kind->vendor == vendor && load_.devices[i].idle()) {
      idle.push_back(&node_.devices[i]);
    }
  }
  size_t kept = 0;
  for (const CardDemand& demand : allocation.pod->request->cards) {
    if (demand.vendor != vendor) continue;
    const size_t end = std::min(idle.size(), kept + demand.count);
    if (end < kept + demand.count) short_of_plain_cards_ = true;
    for (size_t i = kept; i < end; ++i) {
      allocation.device_shares.push_back(
          {demand.container, vendor, idle[i]->id, idle[i]->kind->capacity, true});
    }
    if (demand.role != ContainerRole::kInit) kept = end;
  }
}

void NodeInfo::AddResidents(Allocation& allocation) {
  const Pod& pod = *allocation.pod;
  const bool plain_card_is_lost =
      std::ranges::any_of(allocation.device_shares, [&](const DeviceShare& device_share) {
        if (!device_share.plain) return false;
        const std::optional<int> device = FindDevice(device_share);
        return !device || !load_.devices[*device].idle();
      });
  if (plain_card_is_lost) std::erase_if(allocation.device_shares, IsPlain);

  for (const VendorId vendor : allocation.broken_records) MarkUnaccounted(pod, vendor);
  if (pod.cards_unknown && allocation.device_shares.empty()) {
    for (const DeviceLoad& device : load_.devices) MarkUnaccounted(pod, device.kind->vendor);
  }
  for (const CardDemand& demand : pod.request->cards) {
    BlockOtherNames(pod, demand);
    if (std::ranges::count(allocation.device_shares, demand.vendor, &DeviceShare::vendor) > 0)
      continue;
    if (HasPlainCards(demand.vendor)) {
      AssignPlainCards(allocation, demand.vendor);
    } else {
      MarkUnaccounted(pod, demand.vendor);
    }
  }

  for (const DeviceShare& device_share : allocation.device_shares) {
    const std::optional<int> device = FindDevice(device_share);
    if (!device) {
      // A share on a node that lists no shared cards shows that its cards are not plain after all.
      // Elsewhere the card has gone, and is charged again if it returns.
      if (HasPlainCards(device_share.vendor)) MarkUnaccounted(pod, device_share.vendor);
      continue;
    }
    // The kubelet keeps a plain card for as long as the pod runs.
    const ContainerRole role = device_share.RoleIn(pod);
    if (pod.init_finished && role == ContainerRole::kInit && !device_share.plain) continue;
    residents_[*device].push_back({&pod, device_share.container, role,
                                   pod.request->card_policy.exclusive,
                                   ChargeFor(device_share, pod, *load_.devices[*device].kind)});
    Recount(*device);
  }
}

// Two device plugins may offer the same cards, and neither knows what the other has handed out.
void NodeInfo::BlockOtherNames(const Pod& pod, const CardDemand& demand) {
  const std::vector<DeviceLoad>& devices = load_.devices;
  if (devices.empty() || (devices.front().kind->vendor == demand.vendor &&
                          devices.back().kind->vendor == demand.vendor)) {
    return;
  }
  for (const Device& device : node_.devices) {
    if (device.kind->hardware == demand.hardware && device.kind->vendor != demand.vendor &&
        device.state == DeviceState::kInService) {
      MarkUnaccounted(pod, device.kind->vendor);
    }
  }
}

void NodeInfo::MarkUnaccounted(const Pod& pod, VendorId vendor) {
  const auto order = [](const Unaccounted& entry) {
    return std::tuple(std::string_view(entry.pod->key), entry.vendor, entry.pod);
  };
  const Unaccounted entry{&pod, vendor};
  const auto place = std::ranges::lower_bound(unaccounted_, order(entry), {}, order);
  if (place != unaccounted_.end() && order(*place) == order(entry)) return;
  unaccounted_.insert(place, entry);
  RefreshStates();
}

void NodeInfo::Recount(int device) {
  DeviceLoad& load = load_.devices[device];
  load.free = load.kind->capacity;
  load.exclusive = false;
  const std::vector<Resident>& residents = residents_[device];
  for (auto resident = residents.begin(); resident != residents.end();) {
    const Pod* pod = resident->pod;
    TwoSizes<Share> sizes;
    for (; resident != residents.end() && resident->pod == pod; ++resident) {
      sizes.Add(resident->role, resident->share);
      load.exclusive |= resident->exclusive;
    }
    load.free -= sizes.launch;
  }
  // The cores of instances are rounded up, so those of a full card may add up to more than it has.
  if (load.kind->instanced) load.free.cores = std::max(load.free.cores, 0);
}

void NodeInfo::RefreshStates() {
  for (size_t i = 0; i < node_.devices.size(); ++i) {
    const Device& device = node_.devices[i];
    const bool in_doubt = device.state == DeviceState::kInService &&
                          std::ranges::find(unaccounted_, device.kind->vendor,
                                            &Unaccounted::vendor) != unaccounted_.end();
    load_.devices[i].state = in_doubt ? DeviceState::kUnaccounted : device.state;
  }
}

}  // namespace berth
