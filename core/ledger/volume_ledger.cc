#include "core/ledger/volume_ledger.h"

#include <algorithm>
#include <type_traits>

#include "core/model/selector.h"

namespace berth {
namespace {

template <typename T>
const T* Find(const SharedMap<std::string, std::shared_ptr<const T>>& map, std::string_view key) {
  const auto* found = map.Find(key);
  return found == nullptr ? nullptr : found->get();
}

template <typename Value, typename T>
void SetOrErase(SharedMap<std::string, Value>& map, const std::string& key,
                std::optional<T> value) {
  if (!value) {
    map.Erase(key);
  } else if constexpr (std::is_same_v<Value, T>) {
    map.Edit(key) = *std::move(value);
  } else {
    map.Edit(key) = std::make_shared<const T>(*std::move(value));
  }
}

// What even a volume that is kept for the claim must meet.
bool CouldServe(const VolumeTraits& offers, const VolumeTraits& wants) {
  return offers.bytes >= wants.bytes && offers.is_block == wants.is_block &&
         offers.attributes_class == wants.attributes_class;
}

void CountUser(const Occupant& pod, NodeId node, bool binds, int sign, VolumeLedger::Use& use) {
  if (sign > 0 && use.binders == 0) use.node = node;
  // A pod may mount one claim twice.
  const bool has_changed = sign > 0 ? use.pods.emplace(pod, node).second : use.pods.erase(pod) > 0;
  if (has_changed && binds) use.binders += sign;
}

// Whether an earlier pod has settled where an unbound claim's volume comes from.
bool IsDecided(const VolumeLedger::Use& use, const VolumeClaim& claim) {
  return use.binders > 1 || !use.assumed_volume.empty() || !use.capacity.empty() ||
         !claim.selected_node.empty();
}

}  // namespace

void VolumeLedger::SetClaim(const std::string& key, std::optional<VolumeClaim> claim) {
  if (!claim || !claim->volume.empty() || !claim->selected_node.empty()) DropAssumption(key);
  SetOrErase(claims_, key, std::move(claim));
}

void VolumeLedger::DropAssumption(const std::string& claim) {
  const Use* found = FindUse(claim);
  if (found == nullptr || (found->assumed_volume.empty() && found->capacity.empty())) return;
  Use& use = uses_.Edit(claim).Edit();
  assumed_.Erase(std::exchange(use.assumed_volume, ""));
  const std::string capacity = std::exchange(use.capacity, "");
  const int64_t drawn = bytes_drawn_.Edit(capacity) -= std::exchange(use.bytes_drawn, 0);
  if (drawn == 0) bytes_drawn_.Erase(capacity);
}

void VolumeLedger::Index(const PersistentVolume& volume, int sign) {
  if (!volume.is_offered) return;
  if (volume.claim.empty()) {
    free_volumes_.Count(volume.offers.storage_class, volume.node_affinity,
                        {volume.offers.bytes, volume.name}, sign);
    return;
  }
  std::vector<std::string>& names = kept_volumes_.Edit(volume.claim);
  std::erase(names, volume.name);
  if (sign > 0) names.insert(std::ranges::upper_bound(names, volume.name), volume.name);
  if (names.empty()) kept_volumes_.Erase(volume.claim);
}

void VolumeLedger::SetVolume(const std::string& name, std::optional<PersistentVolume> volume) {
  if (const PersistentVolume* before = FindVolume(name)) Index(*before, -1);
  if (volume) Index(*volume, 1);
  SetOrErase(volumes_, name, std::move(volume));
}

void VolumeLedger::SetClass(const std::string& name, std::optional<StorageClass> storage_class) {
  classes_.Edit().erase(name);
  if (storage_class) classes_.Edit().emplace(name, *std::move(storage_class));
}

void VolumeLedger::SetCapacity(const std::string& key, std::optional<StorageCapacity> capacity) {
  const auto index = [&](const StorageCapacity& entry, int sign) {
    capacity_index_.Count(entry.storage_class, entry.nodes, {entry.bytes, key}, sign);
  };
  if (const StorageCapacity* before = Find(capacities_, key)) index(*before, -1);
  if (capacity) index(*capacity, 1);
  SetOrErase(capacities_, key, std::move(capacity));
}

void VolumeLedger::SetDriver(const std::string& name, std::optional<CsiDriver> driver) {
  SetOrErase(drivers_, name, driver);
}

void VolumeLedger::SetAttachLimits(const std::string& node, std::optional<AttachLimits> limits) {
  SetOrErase(attach_limits_, node, std::move(limits));
}

void VolumeLedger::Count(const Allocation& allocation, const NodeInfo& info, int sign) {
  const Pod& pod = *allocation.pod;
  const bool binds = !pod.bound || pod.uid.empty();
  for (const PodVolume& mount : pod.volumes) {
    Use& use = uses_.Edit(mount.claim).Edit();
    CountUser(allocation.occupant(), info.id(), binds, sign, use);
    const bool is_unused = use.pods.empty();
    if (use.binders == 0) DropAssumption(mount.claim);
    if (is_unused) uses_.Erase(mount.claim);
  }
  if (sign < 0 || !binds) return;
  for (const Unbound& unbound : UnboundClaimsOf(pod)) {
    Use& use = uses_.Edit(unbound.mount->claim).Edit();
    if (IsDecided(use, *unbound.claim)) continue;
    if (const PersistentVolume* volume = Match(unbound, info.node(), {})) {
      use.assumed_volume = volume->name;
      assumed_.Edit(volume->name) = true;
    } else if (unbound.claim->is_template) {
      use.capacity = CapacityOn(unbound.class_name, info.node()).second;
      if (!use.capacity.empty())
        bytes_drawn_.Edit(use.capacity) += use.bytes_drawn = unbound.claim->wants.bytes;
    }
  }
}

const VolumeClaim* VolumeLedger::FindClaim(const PodVolume& mount) const {
  const VolumeClaim* claim = Find(claims_, mount.claim);
  return claim != nullptr ? claim : mount.claim_template.get();
}

const PersistentVolume* VolumeLedger::FindVolume(std::string_view name) const {
  return Find(volumes_, name);
}

const StorageClass* VolumeLedger::FindClass(std::string_view name) const {
  const auto found = classes_->find(name);
  return found == classes_->end() ? nullptr : &found->second;
}

const VolumeLedger::Use* VolumeLedger::FindUse(std::string_view claim) const {
  const CopyOnWrite<Use>* use = uses_.Find(claim);
  return use == nullptr ? nullptr : &**use;
}

std::string_view VolumeLedger::ClassOf(const VolumeClaim& claim) const {
  if (!claim.takes_default_class) return claim.wants.storage_class;
  // Of several default classes the API server takes the newest, and then the first by name.
  std::string_view newest;
  for (const auto& [name, other] : *classes_) {
    if (other.is_default && (newest.empty() || other.created > FindClass(newest)->created))
      newest = name;
  }
  return newest;
}

std::optional<VolumeLedger::Attachment> VolumeLedger::AttachmentOf(const PodVolume& mount) const {
  const VolumeClaim* claim = FindClaim(mount);
  if (claim == nullptr) return std::nullopt;
  if (const PersistentVolume* volume = FindVolume(claim->volume)) {
    if (volume->driver.empty()) return std::nullopt;
    return Attachment(volume->driver, volume->handle);
  }
  const StorageClass* storage_class = FindClass(ClassOf(*claim));
  if (storage_class == nullptr || storage_class->provisioner.empty()) return std::nullopt;
  return Attachment(storage_class->provisioner, mount.claim);
}

std::vector<VolumeLedger::Unbound> VolumeLedger::UnboundClaimsOf(const Pod& pod) const {
  std::vector<Unbound> all;
  for (const PodVolume& mount : pod.volumes) {
    const VolumeClaim* claim = FindClaim(mount);
    if (claim == nullptr || !claim->volume.empty()) continue;
    Unbound& unbound = all.emplace_back(Unbound{&mount, claim, ClassOf(*claim)});
    const std::vector<std::string>* names = kept_volumes_.Find(mount.claim);
    if (names == nullptr) continue;
    for (const std::string& name : *names) {
      const PersistentVolume& volume = *FindVolume(name);
      if ((volume.claim_uid.empty() || volume.claim_uid == claim->uid) &&
          volume.offers.storage_class == unbound.class_name &&
          CouldServe(volume.offers, claim->wants)) {
        unbound.kept = &volume;
        break;
      }
    }
  }
  std::ranges::stable_sort(all, {},
                           [](const Unbound& unbound) { return unbound.claim->wants.bytes; });
  return all;
}

const PersistentVolume* VolumeLedger::Match(
    const Unbound& unbound, const Node& node,
    absl::Span<const PersistentVolume* const> chosen) const {
  if (unbound.kept != nullptr && std::ranges::count(chosen, unbound.kept) == 0)
    return Reaches(unbound.kept->node_affinity, node.labels) ? unbound.kept : nullptr;
  const VolumeTraits& wants = unbound.claim->wants;
  const auto suits = [&](const PersistentVolume& volume) {
    return CouldServe(volume.offers, wants) &&
           (wants.access_modes & ~volume.offers.access_modes) == 0 &&
           Matches(unbound.claim->selector, volume.labels) &&
           Reaches(volume.node_affinity, node.labels) && std::ranges::count(chosen, &volume) == 0;
  };
  const PersistentVolume* smallest = nullptr;
  free_volumes_.ForEachBucket(
      unbound.class_name, node.labels, [&](const StorageIndex::Bucket& bucket) {
        for (auto next = bucket.lower_bound({wants.bytes, ""}); next != bucket.end(); ++next) {
          if (smallest != nullptr && smallest->offers.bytes <= next->first) return;
          if (assumed_.Find(next->second) != nullptr) continue;
          if (const PersistentVolume* volume = FindVolume(next->second); suits(*volume))
            smallest = volume;
        }
      });
  return smallest;
}

std::pair<int64_t, std::string_view> VolumeLedger::CapacityOn(std::string_view class_name,
                                                              const Node& node,
                                                              int64_t also_drawn) const {
  std::pair<int64_t, std::string_view> largest;
  capacity_index_.ForEachBucket(class_name, node.labels, [&](const StorageIndex::Bucket& bucket) {
    for (auto next = bucket.rbegin(); next != bucket.rend() && next->first > largest.first;
         ++next) {
      const StorageCapacity& capacity = *Find(capacities_, next->second);
      const int64_t* found = bytes_drawn_.Find(next->second);
      const int64_t drawn = also_drawn + (found == nullptr ? 0 : *found);
      const int64_t bytes =
          drawn == 0 ? capacity.bytes : std::min(capacity.bytes, capacity.total_bytes - drawn);
      if (bytes > largest.first && Reaches(capacity.nodes, node.labels))
        largest = {bytes, next->second};
    }
  });
  return largest;
}

}  // namespace berth
