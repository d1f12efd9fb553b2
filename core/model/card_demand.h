#ifndef BERTH_CORE_MODEL_CARD_DEMAND_H_
#define BERTH_CORE_MODEL_CARD_DEMAND_H_

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/model/device.h"

namespace berth {

// What one container needs of one vendor's cards.
struct CardDemand {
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
  // If not zero, the size of the profile that it names.
  int32_t size = 0;
  // If not zero, the cores that each card costs its quota and queue, where cards count otherwise.
  int32_t billed_cores = 0;
  // What it is to the others on a card, and whom it will not join.
  Tenants tenants = 0;
  Tenants refuses = 0;
  // As `DeviceKind::hardware`.
  VendorId hardware = 0;
  // It runs ahead of the others on a card, whatever cores they hold.
  bool online = false;
  // It asks for no part of a card, so a plain one would do.
  bool undivided = false;
  // Some container of the pod is privileged, and so sees every card of its node.
  bool privileged = false;

  bool WantsAllMemory() const { return memory_mib == 0 && memory_percent == kWholePercent; }
  bool IsWholeCard() const { return WantsAllMemory() && cores == kWholePercent; }
  // Also where the vendor has no percentages, and a whole device is one of its sizes.
  bool TakesWholeCards() const { return undivided || IsWholeCard(); }

  bool Accepts(const Profile& profile, const DeviceKind& kind) const {
    if (size > 0) return profile.size == size;
    if (WantsAllMemory()) {
      return profile.share.cores >= std::min(kind.capacity.cores, kWholePercent);
    }
    int64_t memory = AmountsOn(kind).memory_mib;
    if (kind.counts_slices && memory * 1024 <= 2 * kind.capacity.memory_mib) memory *= 1024;
    // A MIG instance comes with its cores, whatever was asked.
    return profile.share.memory_mib >= memory && (kind.instanced || profile.share.cores >= cores);
  }

  // On a kind with profiles, the smallest that serves, if any does.
  Share ShareOf(const DeviceKind& kind) const {
    for (const Profile& profile : kind.profiles.list()) {
      if (Accepts(profile, kind)) return profile.share;
    }
    return kind.plain && undivided ? kind.capacity : AmountsOn(kind);
  }

  // `share`, in the units in which limits are written.
  Share Billed(Share share) const {
    if (billed_cores > 0) share.cores = billed_cores;
    return share;
  }

  bool operator==(const CardDemand&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const CardDemand& d) {
    return H::combine(std::move(state), d.container, d.role, d.vendor, d.count, d.memory_mib,
                      d.memory_percent, d.cores, d.size, d.tenants);
  }

 private:
  Share AmountsOn(const DeviceKind& kind) const {
    const int64_t total = kind.capacity.memory_mib;
    // The device plugin reads 0 MiB as no limit.
    const int64_t part =
        std::max(total * memory_percent / kWholePercent, std::min<int64_t>(total, 1));
    return {.memory_mib = memory_mib > 0 ? memory_mib : part,
            .cores = kind.scales_cores ? std::max(kind.capacity.cores * cores / kWholePercent, 1)
                                       : cores,
            .slots = 1,
            .tenants = tenants};
  }
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_CARD_DEMAND_H_
