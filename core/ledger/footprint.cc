#include "core/ledger/footprint.h"

#include <algorithm>
#include <cmath>

namespace berth {

Footprint::Cards& Footprint::Cards::operator+=(const Cards& other) {
  millis += other.millis;
  memory_mib += other.memory_mib;
  cores += other.cores;
  return *this;
}

void Footprint::Cards::RaiseTo(const Cards& other) {
  millis = std::max(millis, other.millis);
  memory_mib = std::max(memory_mib, other.memory_mib);
  cores = std::max(cores, other.cores);
}

Footprint::Cards Footprint::CardsOf(const DeviceKind& kind, const Share& share, int64_t count) {
  // Down, so that shares which fit one card never cost more than one.
  const auto millis = static_cast<int64_t>(kMillisPerCard * kind.FractionTaken(share) + 1e-6);
  return {count * std::max<int64_t>(millis, 1), count * share.memory_mib, count * share.cores};
}

Footprint::Cards& Footprint::CardsOf(VendorId vendor) {
  if (vendor >= cards_.size()) cards_.resize(vendor + 1);
  return cards_[vendor];
}

Footprint Footprint::Sum(const Pod& pod, auto kind_of) {
  Footprint footprint;
  footprint.host_ = pod.init_finished ? pod.steady : pod.request->launch;
  absl::InlinedVector<TwoSizes<Cards>, 2> sizes;
  for (const CardDemand& demand : pod.request->cards) {
    if (demand.vendor >= sizes.size()) sizes.resize(demand.vendor + 1);
    const DeviceKind& kind = kind_of(demand);
    sizes[demand.vendor].Add(kind.RoleOf(demand.role),
                             CardsOf(kind, demand.ShareOf(kind), demand.count));
  }
  for (const auto& [launch, steady] : sizes) {
    footprint.cards_.push_back(pod.init_finished ? steady : launch);
  }
  return footprint;
}

Footprint Footprint::Of(const Booking& booking, const NodeBooks& books) {
  static const auto& unknown = *new DeviceKind{.capacity = {.cores = kWholePercent}};
  return Sum(*booking.pod, [&](const CardDemand& demand) -> const DeviceKind& {
    const auto seat = std::ranges::find_if(booking.seats, [&](const Seat& s) {
      return s.container == demand.container && s.vendor == demand.vendor;
    });
    const DeviceKind* kind = &unknown;
    for (const Device& device : books.node().devices) {
      if (device.kind->vendor != demand.vendor) continue;
      kind = device.kind.get();
      if (seat == booking.seats.end() || seat->device_id == device.id) break;
    }
    return *kind;
  });
}

Footprint Footprint::Estimate(const Pod& pod, int64_t card_mib) {
  const DeviceKind kind{.capacity = {card_mib, kWholePercent}};
  return Sum(pod, [&](const CardDemand&) -> const DeviceKind& { return kind; });
}

Footprint Footprint::OfNode(const NodeBooks& books) {
  Footprint footprint;
  const Node& node = books.node();
  if (!node.fault.empty()) return footprint;
  footprint.host_ = node.allocatable;
  if (node.allocatable.pods == kUnlimited) footprint.host_.pods = 1'000'000;
  for (const Device& device : node.devices) {
    if (device.service != Service::kInService) continue;
    footprint.CardsOf(device.kind->vendor) += CardsOf(*device.kind, device.kind->capacity, 1);
  }
  return footprint;
}

int64_t Footprint::Get(const Resource& resource) const {
  if (!resource.BelongsToVendor()) return host_.Get(resource);
  const Cards cards = resource.vendor < cards_.size() ? cards_[resource.vendor] : Cards{};
  switch (resource.role) {
    case Resource::Role::kDeviceCount:
      return cards.millis;
    case Resource::Role::kDeviceMemory:
      return cards.memory_mib;
    case Resource::Role::kDeviceCores:
      return cards.cores;
    default:
      return 0;
  }
}

void Footprint::Add(const Footprint& other, int sign) {
  if (sign > 0) {
    host_ += other.host_;
  } else {
    host_ -= other.host_;
  }
  for (size_t vendor = 0; vendor < other.cards_.size(); ++vendor) {
    const auto& [millis, memory_mib, cores] = other.cards_[vendor];
    CardsOf(vendor) += {sign * millis, sign * memory_mib, sign * cores};
  }
}

}  // namespace berth
