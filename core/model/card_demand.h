#ifndef BERTH_CORE_MODEL_CARD_DEMAND_H_
#define BERTH_CORE_MODEL_CARD_DEMAND_H_

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/model/device.h"
#include "core/model/interned.h"

namespace berth {

// For each kind of DRA card that can serve a request, the least that one device takes of it.
using DraShares = std::vector<std::pair<Interned<DeviceKind>, Share>>;

// What one container needs of one vendor's cards.
struct CardDemand {
  // How far the demand holds if DRA devices serve it.
  enum class Certainty : uint8_t {
    // The pod may take no card, as when it joins a claim that another pod has.
    kNone,
    // It takes `count` times one of `dra_shares`, or more.
    kCost,
    // The node must also have these amounts free on its cards.
    kRoom,
  };

  // The container's position among the init containers and then the app containers.
  int32_t container = 0;
  ContainerRole role = ContainerRole::kApp;
  VendorId vendor = 0;
  // Distinct cards, or MIG instances, each with the amounts below.
  int32_t count = 1;
  // If zero, `memory_percent` applies.
  int32_t memory_mib = 0;
  int32_t memory_percent = kWholePercent;
  int32_t cores = 0;
  // If not zero, the container names a profile by this size.
  int32_t size = 0;
  // If not zero, the cores that a quota or queue is charged for each card. It is set where the
  // container and the card count cores in different units.
  int32_t quota_cores = 0;
  // The classes that the container belongs to, and those that it will not share a card with.
  SharingClasses classes = 0;
  SharingClasses refused_classes = 0;
  // As `DeviceKind::hardware`.
  VendorId hardware = 0;
  // It occupies every slice of its cards, even if its allocation record lists fewer.
  bool takes_all_slices = false;
  // It asks for whole cards, so plain cards can serve it.
  bool undivided = false;
  // Some container of the pod is privileged, and so sees every card of its node.
  bool privileged = false;
  // It only sums up a request of a DRA claim, for queues, policies and reports. The request itself
  // is what must fit.
  bool from_claim = false;
  Certainty certainty = Certainty::kRoom;
  // Null unless DRA devices may serve it.
  Interned<DraShares> dra_shares;
  // As `DeviceKind::resource`.
  Interned<Resource> resource;

  // Null if no device on such a card serves it.
  const Share* DraShareOf(const DeviceKind& kind) const {
    if (dra_shares.get() == nullptr) return nullptr;
    for (const auto& [other, share] : *dra_shares) {
      if (other.get() == &kind) return &share;
    }
    return nullptr;
  }

  // Whether cards of this kind are given out in the way that it asks for them.
  bool CanAskFor(const DeviceKind& kind) const {
    if (kind.is_dra()) return kind.vendor == vendor && DraShareOf(kind) != nullptr;
    return IsCountedAs(kind) && !from_claim && !CouldGetOneCardTwice(kind);
  }
  // Whether it names the resource under which a device plugin offers this kind.
  bool IsCountedAs(const DeviceKind& kind) const {
    return kind.vendor == vendor && kind.resource == resource;
  }
  // A container that names the resource of replicas asks for replicas, and not for distinct cards.
  bool CouldGetOneCardTwice(const DeviceKind& kind) const {
    return count > 1 && kind.is_replica() && resource.get() == nullptr;
  }

  // A foreground container needs no free cores, as it runs ahead of those that were given them.
  bool IsForeground() const { return (classes & kForeground) != 0; }
  bool WantsAllMemory() const { return memory_mib == 0 && memory_percent == kWholePercent; }
  bool IsWholeCard() const { return WantsAllMemory() && cores == kWholePercent; }
  // Unlike `IsWholeCard`, this is also true of the largest of a vendor's fixed sizes.
  bool TakesWholeCards() const { return undivided || IsWholeCard(); }

  bool Accepts(const Profile& profile, const DeviceKind& kind) const {
    if (size > 0) return profile.size == size;
    if (WantsAllMemory()) {
      return profile.share.cores >= std::min(kind.capacity.cores, kWholePercent);
    }
    // A MIG instance comes with its cores, whatever was asked.
    return profile.Serves(AmountsOn(kind).memory_mib) &&
           (kind.instanced || profile.share.cores >= cores);
  }

  // What the container would take of one card of this kind. If the kind has profiles, that is the
  // smallest profile that serves it, if any does.
  Share ShareOf(const DeviceKind& kind) const {
    if (const Share* share = DraShareOf(kind)) return *share;
    for (const Profile& profile : kind.profiles.list()) {
      if (Accepts(profile, kind)) return profile.share;
    }
    return kind.plain && undivided ? kind.capacity : AmountsOn(kind);
  }

  // `share`, in the units in which quotas and queues are written.
  Share Billed(Share share) const {
    if (quota_cores > 0) share.cores = quota_cores;
    return share;
  }

  bool operator==(const CardDemand&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const CardDemand& d) {
    return H::combine(std::move(state), d.container, d.role, d.vendor, d.count, d.memory_mib,
                      d.memory_percent, d.cores, d.size, d.classes);
  }

 private:
  Share AmountsOn(const DeviceKind& kind) const {
    const int64_t total = kind.capacity.memory_mib;
    // The device plugin reads 0 MiB as no limit.
    const int64_t part =
        std::max(total * memory_percent / kWholePercent, std::min<int64_t>(total, 1));
    return {.memory_mib = memory_mib > 0 ? memory_mib : part,
            .cores = kind.counts_compute_units
                         ? std::max(kind.capacity.cores * cores / kWholePercent, 1)
                         : cores,
            .slots = 1,
            .classes = classes};
  }
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_CARD_DEMAND_H_
