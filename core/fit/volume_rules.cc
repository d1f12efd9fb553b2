#include "core/fit/volume_rules.h"

#include <algorithm>
#include <cstdint>
#include <iterator>

#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "core/model/node.h"
#include "core/model/selector.h"

namespace berth {
namespace {

using v1::Obstacle;

bool IsInZones(const Selector& zones, const Labels& node) {
  const auto is_met = [&](const Requirement& zone) {
    std::optional<std::string_view> value = node.Find(zone.key);
    for (const auto& [old_label, label] : kZoneLabels) {
      if (!value && zone.key == old_label) value = node.Find(label);
    }
    return zone.Accepts(value);
  };
  // A node with none of these labels is taken to be in a cluster of one zone.
  return std::ranges::all_of(zones, is_met) ||
         std::ranges::none_of(kZoneLabels, [&](const auto& labels) {
           return node.Find(labels.first) || node.Find(labels.second);
         });
}

// For an unbound claim. Empty if it can be bound once its pod has a node.
std::string WhyItMustBeBoundFirst(const VolumeClaim& claim, const VolumeLedger& volumes) {
  if (!claim.volume.empty()) return absl::StrCat("is not bound to volume ", claim.volume, " yet");
  if (claim.is_template) return "";
  const std::string_view name = volumes.ClassOf(claim);
  if (name.empty()) return "is not bound yet, and has no storage class";
  const StorageClass* storage_class = volumes.FindClass(name);
  if (storage_class != nullptr && storage_class->binds_late) return "";
  return absl::StrCat(
      "is not bound yet, and its storage class ", name,
      storage_class == nullptr ? " does not exist" : " binds claims before their pods start");
}

}  // namespace

VolumeRules::VolumeRules(const Pod& pod, const Ledger& ledger, const VolumeLedger& volumes)
    : ledger_(ledger), volumes_(volumes) {
  for (const PodVolume& mount : pod.volumes) {
    const std::string problem = AddClaim(pod, mount);
    if (problem.empty()) continue;
    why_not_ready_ = absl::StrCat("its volume claim ", mount.claim, " ", problem);
    return;
  }
  for (const VolumeLedger::Unbound& claim : volumes_.UnboundClaimsOf(pod)) AddUnbound(claim);
  std::ranges::sort(rivals_, {}, &std::pair<std::string, Occupant>::first);
}

// Returns what keeps the pod from using the claim, if anything does.
std::string VolumeRules::AddClaim(const Pod& pod, const PodVolume& mount) {
  const VolumeClaim* claim = volumes_.FindClaim(mount);
  if (claim == nullptr)
    return mount.is_ephemeral ? "has not been made by the ephemeral volume controller yet"
                              : "does not exist";
  if (!claim->why_unusable.empty()) return claim->why_unusable;
  if (mount.is_ephemeral && !claim->is_template && claim->owner_uid != pod.uid)
    return "was not made for this pod; delete the claim";

  if (claim->is_bound) {
    const PersistentVolume* volume = volumes_.FindVolume(claim->volume);
    if (volume == nullptr)
      return absl::StrCat("is bound to volume ", claim->volume, ", which does not exist");
    if (!volume->fault.empty()) return absl::StrCat("cannot be used: ", volume->fault);
    AddBound(mount, *volume, !mount.is_ephemeral);
  } else if (std::string why = WhyItMustBeBoundFirst(*claim, volumes_); !why.empty()) {
    return why;
  }

  const VolumeLedger::Use* use = volumes_.FindUse(mount.claim);
  if (use != nullptr && !mount.is_ephemeral &&
      (claim->wants.access_modes & VolumeTraits::kReadWriteOncePod) != 0) {
    for (const auto& [other, node] : use->pods) {
      if (!ledger_.info(node).known()) continue;
      rivals_.emplace_back(
          absl::StrCat("its volume claim ", mount.claim, " is ReadWriteOncePod, and ",
                       DescribeOccupant(other), " has it on ", ledger_.info(node).name()),
          other);
    }
  }
  const std::optional<VolumeLedger::Attachment> attachment = volumes_.AttachmentOf(mount);
  if (attachment && std::ranges::count(attachments_, *attachment) == 0) {
    attachments_.push_back(*attachment);
    const CsiDriver* driver = volumes_.FindDriver(attachment->first);
    if (driver != nullptr && driver->must_be_on_node) needed_drivers_.push_back(attachment->first);
  }
  return "";
}

void VolumeRules::AddBound(const PodVolume& mount, const PersistentVolume& volume,
                           bool checks_zones) {
  checks_zones &= !volume.zones.empty();
  if (volume.node_affinity || checks_zones)
    bound_.push_back(
        {&volume, checks_zones, absl::StrCat(volume.name, ", of claim ", mount.claim)});
}

void VolumeRules::AddUnbound(const VolumeLedger::Unbound& claim) {
  const VolumeLedger::Use* use = volumes_.FindUse(claim.mount->claim);
  if (const PersistentVolume* assumed =
          use == nullptr ? nullptr : volumes_.FindVolume(use->assumed_volume)) {
    AddBound(*claim.mount, *assumed, false);
    return;
  }
  Unbound& unbound = unbound_.emplace_back(Unbound{claim});
  unbound.only_node = claim.claim->selected_node;
  // Another pod is about to have the volume made. One for many nodes will then reach this pod too.
  constexpr uint8_t kManyNodes = VolumeTraits::kReadOnlyMany | VolumeTraits::kReadWriteMany;
  if (use != nullptr && use->binders > 0 && unbound.only_node.empty() &&
      (claim.claim->wants.access_modes & kManyNodes) == 0) {
    unbound.only_node = ledger_.info(use->node).name();
  }
  const StorageClass* storage_class = volumes_.FindClass(claim.class_name);
  if (storage_class == nullptr || storage_class->provisioner.empty()) return;
  unbound.maker = storage_class;
  const CsiDriver* driver = volumes_.FindDriver(storage_class->provisioner);
  unbound.checks_capacity = driver != nullptr && driver->reports_capacity &&
                            (storage_class->binds_late || claim.claim->is_template) &&
                            claim.claim->wants.bytes > 0;
  for (const Unbound& earlier : unbound_) {
    if (earlier.mount->claim != claim.mount->claim && earlier.class_name == claim.class_name &&
        earlier.claim->is_template)
      unbound.bytes_before += earlier.claim->wants.bytes;
  }
}

bool VolumeRules::CanMake(const Unbound& unbound, const NodeInfo& info,
                          Obstacles* obstacles) const {
  const std::string& claim = unbound.mount->claim;
  if (unbound.maker == nullptr || !Reaches(unbound.maker->allowed_topologies, info.node().labels)) {
    return Refuse({Obstacle::CODE_NO_VOLUME, info.name(), "", claim}, obstacles);
  }
  if (!unbound.checks_capacity) return true;
  const int64_t wanted = unbound.claim->wants.bytes;
  const int64_t free =
      volumes_.CapacityOn(unbound.class_name, info.node(), unbound.bytes_before).first;
  return wanted <= free ||
         Refuse({Obstacle::CODE_STORAGE_SHORT, info.name(), "", claim, wanted, free}, obstacles);
}

bool VolumeRules::HasDrivers(const NodeInfo& info, Obstacles* obstacles) const {
  return std::ranges::all_of(needed_drivers_, [&](std::string_view driver) {
    const AttachLimits* limits = volumes_.FindAttachLimits(info.name());
    return (limits != nullptr &&
            std::ranges::count(*limits, driver, &AttachLimits::value_type::first) > 0) ||
           Refuse({Obstacle::CODE_CSI_DRIVER_MISSING, info.name(), "", driver}, obstacles);
  });
}

bool VolumeRules::Reach(const NodeInfo& info, Obstacles* obstacles) const {
  const Node& node = info.node();
  for (const auto& [volume, checks_zones, description] : bound_) {
    if (!Reaches(volume->node_affinity, node.labels) ||
        (checks_zones && !IsInZones(volume->zones, node.labels))) {
      return Refuse({Obstacle::CODE_VOLUME_UNREACHABLE, node.name, "", description}, obstacles);
    }
  }
  absl::InlinedVector<const PersistentVolume*, 4> chosen;
  for (const Unbound& unbound : unbound_) {
    if (!unbound.only_node.empty() && unbound.only_node != node.name) {
      return obstacles != nullptr &&
             Refuse({Obstacle::CODE_VOLUME_UNREACHABLE, node.name, "",
                     absl::StrCat("that is being made on ", unbound.only_node, " for claim ",
                                  unbound.mount->claim)},
                    obstacles);
    }
    if (const PersistentVolume* volume =
            unbound.only_node.empty() ? volumes_.Match(unbound, node, chosen) : nullptr) {
      chosen.push_back(volume);
    } else if (!CanMake(unbound, info, obstacles)) {
      return false;
    }
  }
  return HasDrivers(info, obstacles);
}

bool VolumeRules::CanAttach(const NodeInfo& info, Obstacles* obstacles) const {
  const AttachLimits* limits =
      attachments_.empty() ? nullptr : volumes_.FindAttachLimits(info.name());
  if (limits == nullptr) return true;
  for (const auto& [driver, limit] : *limits) {
    // Most nodes are far from the limit, and their pods' claims need not be looked up.
    if (info.mounts() + std::ssize(attachments_) <= limit) continue;
    if (std::ranges::count(attachments_, driver, &VolumeLedger::Attachment::first) == 0) continue;
    absl::flat_hash_set<VolumeLedger::Attachment> attached;
    info.ForEachOccupant([&, &name = driver](const Allocation& other) {
      for (const PodVolume& mount : other.pod->volumes) {
        const std::optional<VolumeLedger::Attachment> attachment = volumes_.AttachmentOf(mount);
        if (attachment && attachment->first == name) attached.insert(*attachment);
      }
    });
    int64_t wanted = 0;
    for (const VolumeLedger::Attachment& own : attachments_)
      wanted += own.first == driver && !attached.contains(own) ? 1 : 0;
    const int64_t free = limit - std::ssize(attached);
    if (wanted > 0 && wanted > free)
      return Refuse(
          {Obstacle::CODE_ATTACH_LIMIT, info.name(), "", driver, wanted, free, wanted <= limit},
          obstacles);
  }
  return true;
}

bool VolumeRules::Check(const NodeInfo& info, Departures gone, Obstacles* obstacles) const {
  for (const auto& [refusal, rival] : rivals_) {
    if (std::ranges::count(gone, rival) == 0)
      return Refuse({Obstacle::CODE_VOLUME_CLAIM_IN_USE, info.name(), "", refusal, 0, 0, true},
                    obstacles);
  }
  return CanAttach(info, obstacles);
}

}  // namespace berth
