#include "core/ledger/node_books.h"

#include <algorithm>
#include <tuple>

#include "absl/log/absl_check.h"

namespace berth {
namespace {

bool IsPlain(const Seat& seat) { return seat.plain; }

// What `seat` takes of a card. A record leaves some of that out, and may be of a card that has
// since been set up otherwise.
Share ChargeFor(const Seat& seat, const Pod& pod, const DeviceKind& kind) {
  const Share& capacity = kind.capacity;
  Share share = seat.share;
  const bool is_cut_otherwise =
      (share.slices == 0) != (capacity.slices == 0) || !Includes(capacity.slices, share.slices);
  if (seat.plain || share.memory_mib == 0 || is_cut_otherwise) {
    share.memory_mib = capacity.memory_mib;
  }
  if (is_cut_otherwise) share.slices = capacity.slices;
  if (kind.profiles.empty() && capacity.tenants == 0) return share;

  if (const Profile* profile = kind.profiles.Of(share)) share.slots = profile->share.slots;
  const CardDemand* demand = pod.request->DemandOf(seat.container, seat.vendor);
  if (demand == nullptr) return share;
  share.tenants = demand->tenants;
  // HAMi records at most two of the cores of a whole Neuron device.
  if (demand->IsWholeCard() && capacity.memory_mib == 0) share.slices = capacity.slices;
  return share;
}

}  // namespace

NodeBooks::NodeBooks(NodeId id, std::string name) : id_(id) { node_.name = std::move(name); }

void NodeBooks::SetNode(std::optional<Node> node) {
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
  Reseat();
}

void NodeBooks::Reseat() {
  load_.devices.clear();
  for (const Device& device : node_.devices) {
    load_.devices.push_back(
        {device.kind.get(), device.kind->capacity, device.numa, device.service});
  }
  residents_.assign(node_.devices.size(), {});
  unaccounted_.clear();

  // Pods that have seats go first, so that the others do not take their plain cards.
  std::vector<Booking*> in_order;
  in_order.reserve(bookings_.size());
  for (auto& [pod, booking] : bookings_) {
    if (short_of_plain_cards_) std::erase_if(booking.seats, IsPlain);
    in_order.push_back(&booking);
  }
  short_of_plain_cards_ = false;
  std::ranges::sort(in_order, {}, [](const Booking* booking) {
    return std::tuple(booking->seats.empty(), std::string_view(booking->pod->key));
  });
  for (Booking* booking : in_order) MoveIn(*booking);
}

void NodeBooks::Add(Booking booking) {
  const Pod* pod = booking.pod.get();
  // Otherwise every node would in time keep room for the most pods that it ever had.
  if (bookings_.capacity() > 4 * bookings_.size() + 16) bookings_.rehash(2 * bookings_.size());
  const auto [entry, added] = bookings_.try_emplace(pod);
  ABSL_CHECK(added) << pod->key;
  entry->second = std::move(booking);
  load_.used += pod->request->launch;
  if (pod->request->sharing.get() != nullptr) ++sharing_rules_;
  if (pod->request->ClosesCards()) closing_.push_back(pod);
  if (pod->size_unknown) {
    unsized_.insert(std::ranges::upper_bound(unsized_, pod->key, {}, &Pod::key), pod);
  }
  MoveIn(entry->second);
}

Booking NodeBooks::Remove(const Pod& pod) {
  auto entry = bookings_.extract(&pod);
  ABSL_CHECK(entry) << pod.key;
  load_.used -= pod.request->launch;
  if (pod.request->sharing.get() != nullptr) --sharing_rules_;
  std::erase(unsized_, &pod);
  std::erase(closing_, &pod);
  const auto is_pod = [&](const auto& holder) { return holder.pod == &pod; };
  for (const Seat& seat : entry.mapped().seats) {
    const std::optional<int> device = FindDevice(seat);
    if (device && std::erase_if(residents_[*device], is_pod) > 0) Recount(*device);
  }
  if (std::erase_if(unaccounted_, is_pod) > 0) RefreshService();
  if (short_of_plain_cards_) Reseat();
  return std::move(entry.mapped());
}

std::optional<int> NodeBooks::FindDevice(const Seat& seat) const {
  const Device* device = berth::FindDevice(node_, seat);
  if (device == nullptr) return std::nullopt;
  return device - node_.devices.data();
}

bool NodeBooks::HasPlainCards(VendorId vendor) const {
  return std::ranges::any_of(load_.devices, [&](const DeviceLoad& device) {
    return device.kind->plain && device.kind->vendor == vendor;
  });
}

// The kubelet hands an init container's cards on to the containers after it.
void NodeBooks::SeatOnPlainCards(Booking& booking, VendorId vendor) {
  std::vector<const Device*> idle;
  for (size_t i = 0; i < node_.devices.size(); ++i) {
    if (load_.devices[i].kind->vendor == vendor && load_.devices[i].idle()) {
      idle.push_back(&node_.devices[i]);
    }
  }
  size_t kept = 0;
  for (const CardDemand& demand : booking.pod->request->cards) {
    if (demand.vendor != vendor) continue;
    const size_t end = std::min(idle.size(), kept + demand.count);
    if (end < kept + demand.count) short_of_plain_cards_ = true;
    for (size_t i = kept; i < end; ++i) {
      booking.seats.push_back(
          {demand.container, vendor, idle[i]->id, idle[i]->kind->capacity, true});
    }
    if (demand.role != ContainerRole::kInit) kept = end;
  }
}

void NodeBooks::MoveIn(Booking& booking) {
  const Pod& pod = *booking.pod;
  const bool plain_seat_is_lost = std::ranges::any_of(booking.seats, [&](const Seat& seat) {
    if (!seat.plain) return false;
    const std::optional<int> device = FindDevice(seat);
    return !device || !load_.devices[*device].idle();
  });
  if (plain_seat_is_lost) std::erase_if(booking.seats, IsPlain);

  for (const VendorId vendor : booking.broken_records) MarkUnaccounted(pod, vendor);
  if (pod.cards_unknown && booking.seats.empty()) {
    for (const DeviceLoad& device : load_.devices) MarkUnaccounted(pod, device.kind->vendor);
  }
  for (const CardDemand& demand : pod.request->cards) {
    BlockOtherNames(pod, demand);
    if (std::ranges::count(booking.seats, demand.vendor, &Seat::vendor) > 0) continue;
    if (HasPlainCards(demand.vendor)) {
      SeatOnPlainCards(booking, demand.vendor);
    } else {
      MarkUnaccounted(pod, demand.vendor);
    }
  }

  for (const Seat& seat : booking.seats) {
    const std::optional<int> device = FindDevice(seat);
    if (!device) {
      // A share on a node that lists no shared cards shows that its cards are not plain after all.
      // Elsewhere the card has gone, and is charged again if it returns.
      if (HasPlainCards(seat.vendor)) MarkUnaccounted(pod, seat.vendor);
      continue;
    }
    // The kubelet keeps a plain card for as long as the pod runs.
    const ContainerRole role = seat.RoleIn(pod);
    if (pod.init_finished && role == ContainerRole::kInit && !seat.plain) continue;
    residents_[*device].push_back({&pod, seat.container, role, pod.request->card_policy.exclusive,
                                   ChargeFor(seat, pod, *load_.devices[*device].kind)});
    Recount(*device);
  }
}

// Two device plugins may offer the same cards, and neither knows what the other has handed out.
void NodeBooks::BlockOtherNames(const Pod& pod, const CardDemand& demand) {
  const std::vector<DeviceLoad>& devices = load_.devices;
  if (devices.empty() || (devices.front().kind->vendor == demand.vendor &&
                          devices.back().kind->vendor == demand.vendor)) {
    return;
  }
  for (const Device& device : node_.devices) {
    if (device.kind->hardware == demand.hardware && device.kind->vendor != demand.vendor &&
        device.service == Service::kInService) {
      MarkUnaccounted(pod, device.kind->vendor);
    }
  }
}

void NodeBooks::MarkUnaccounted(const Pod& pod, VendorId vendor) {
  const auto order = [](const Unaccounted& entry) {
    return std::tuple(std::string_view(entry.pod->key), entry.vendor, entry.pod);
  };
  const Unaccounted entry{&pod, vendor};
  const auto place = std::ranges::lower_bound(unaccounted_, order(entry), {}, order);
  if (place != unaccounted_.end() && order(*place) == order(entry)) return;
  unaccounted_.insert(place, entry);
  RefreshService();
}

void NodeBooks::Recount(int device) {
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

void NodeBooks::RefreshService() {
  for (size_t i = 0; i < node_.devices.size(); ++i) {
    const Device& device = node_.devices[i];
    const bool in_doubt = device.service == Service::kInService &&
                          std::ranges::find(unaccounted_, device.kind->vendor,
                                            &Unaccounted::vendor) != unaccounted_.end();
    load_.devices[i].service = in_doubt ? Service::kUnaccounted : device.service;
  }
}

}  // namespace berth
