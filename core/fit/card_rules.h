#ifndef BERTH_CORE_FIT_CARD_RULES_H_
#define BERTH_CORE_FIT_CARD_RULES_H_

#include <optional>
#include <string_view>

#include "core/ledger/node_info.h"
#include "core/model/device.h"
#include "core/model/obstacles.h"
#include "core/model/pod.h"
#include "core/model/request.h"

namespace berth {

// The rules that one card must pass. Each function returns the code of the first rule that fails,
// or `kPasses`.
using FitCode = v1::Obstacle::Code;
inline constexpr FitCode kPasses = v1::Obstacle::CODE_UNSPECIFIED;

// Whether the filter allows the kind's model and mode.
bool Allows(const CardFilter& filter, const DeviceKind& kind, std::string_view vendor);

// Whether the pod accepts cards of this kind. `filter` may be null.
FitCode CheckKind(const CardDemand& demand, const CardFilter* filter, const DeviceKind& kind,
                  std::string_view vendor);

FitCode CheckId(const CardFilter& filter, std::string_view id);

inline FitCode CheckState(const DeviceLoad& device) {
  switch (device.state) {
    case DeviceState::kInService:
      break;
    case DeviceState::kUnhealthy:
      return v1::Obstacle::CODE_CARD_UNHEALTHY;
    case DeviceState::kDisabled:
      return v1::Obstacle::CODE_CARD_DISABLED;
    case DeviceState::kPartitioned:
      return v1::Obstacle::CODE_CARD_PARTITIONED;
    case DeviceState::kUnadvertised:
      return v1::Obstacle::CODE_CARD_UNADVERTISED;
    case DeviceState::kUnaccounted:
      return v1::Obstacle::CODE_CARD_UNACCOUNTED;
    case DeviceState::kNodeNotReady:
      return v1::Obstacle::CODE_CARD_NODE_NOT_READY;
  }
  return device.exclusive ? v1::Obstacle::CODE_CARD_EXCLUSIVE : kPasses;
}

// A cut is a profile at one placement. Its cores come with its slices, so they need no check.
inline bool HasRoomForCut(const Share& free, const Share& cut) {
  return Includes(free.slices, cut.slices) && free.memory_mib >= cut.memory_mib &&
         free.slots >= cut.slots;
}

inline FitCode CheckCores(const Share& capacity, const Share& free, const Share& share) {
  if (free.cores < share.cores) return v1::Obstacle::CODE_CARD_CORES_SHORT;
  // A container that asks for all the cores needs an idle card, since even residents that asked for
  // no cores use some.
  if (free.slots < capacity.slots && share.cores == kWholePercent &&
      capacity.cores == kWholePercent) {
    return v1::Obstacle::CODE_CARD_IN_USE;
  }
  return free.cores == 0 && capacity.cores > 0 ? v1::Obstacle::CODE_CARD_CORES_SHORT : kPasses;
}

// Whether `share` fits in what is `free` of a card.
inline FitCode CheckRoom(const CardDemand& demand, bool exclusive, const Share& capacity,
                         const Share& free, const Share& share) {
  const bool in_use = free.slots < capacity.slots;
  if (in_use && (exclusive || demand.IsWholeCard())) return v1::Obstacle::CODE_CARD_IN_USE;
  if (free.memory_mib < share.memory_mib) return v1::Obstacle::CODE_CARD_MEMORY_SHORT;
  if (in_use && !Includes(free.classes, demand.refused_classes))
    return v1::Obstacle::CODE_CARD_TENANCY;
  if (share.slices != 0) {
    if (!Includes(free.slices, share.slices)) {
      return free.cores < share.cores && capacity.memory_mib == 0
                 ? v1::Obstacle::CODE_CARD_CORES_SHORT
                 : v1::Obstacle::CODE_CARD_LAYOUT;
    }
  } else if (!demand.IsForeground()) {
    if (const FitCode cores = CheckCores(capacity, free, share); cores != kPasses) return cores;
  }
  return free.slots < share.slots ? v1::Obstacle::CODE_CARD_SLOTS_FULL : kPasses;
}

// On a card of several dies: the position of a die that keeps the pod off `device`, because the pod
// or that die's resident needs the whole card to itself.
std::optional<int> FindConflictingDie(const NodeLoad& load, int device, bool exclusive);

// Whether a pod with `rule` lets a pod with `meta` onto its card.
bool Permits(const SharingRule& rule, const PodMeta& meta);

// The first resident that `pod` may not share with, by the rule of either, or null.
const Pod* FindSharingConflict(const Pod& pod, absl::Span<const Resident> residents);

// Adds the failure `code` of one card to `obstacles`, with the amounts or the pod that caused it.
void AddFailure(FitCode code, const Pod& pod, const CardDemand& demand, const NodeInfo& info,
                int device, Obstacles& obstacles);

}  // namespace berth

#endif  // BERTH_CORE_FIT_CARD_RULES_H_
