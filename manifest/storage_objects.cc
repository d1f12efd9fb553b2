#include "manifest/storage_objects.h"

#include <algorithm>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "core/kube/pod_reader.h"

namespace berth {
namespace {

using Keys = absl::flat_hash_set<std::string>;

std::string KeyOf(const auto& claim) {
  return PodKey(claim.metadata().namespace_(), claim.metadata().name());
}

std::string KeyOf(const v1::PersistentVolume& volume) { return volume.metadata().name(); }

void AddCreated(const auto& objects, Keys& keys) {
  for (const auto& object : objects) {
    if (!object.metadata().uid().empty()) keys.insert(KeyOf(object));
  }
}

void DropManifestsOf(const Keys& keys, auto& objects) {
  const auto is_reapplied = [&](const auto& object) {
    return object.metadata().uid().empty() && keys.contains(KeyOf(object));
  };
  objects.erase(std::ranges::remove_if(objects, is_reapplied).begin(), objects.end());
}

// A template stands in for a claim that has yet to be made.
bool NeedsClaimObject(const v1::Pod& pod) {
  return !IsFinished(pod) &&
         std::ranges::any_of(pod.spec().volumes(), [&](const v1::Volume& volume) {
           if (volume.has_ephemeral()) return !pod.metadata().uid().empty();
           return volume.has_persistent_volume_claim() &&
                  !volume.persistent_volume_claim().has_volume_claim_template();
         });
}

}  // namespace

void DropReappliedStorage(absl::Span<const v1::Changes* const> base, v1::Changes& objects) {
  Keys claims;
  Keys volumes;
  Keys dra_claims;
  for (const v1::Changes* part : base) {
    AddCreated(part->persistent_volume_claims(), claims);
    AddCreated(part->persistent_volumes(), volumes);
    AddCreated(part->resource_claims(), dra_claims);
  }
  DropManifestsOf(claims, *objects.mutable_persistent_volume_claims());
  DropManifestsOf(volumes, *objects.mutable_persistent_volumes());
  DropManifestsOf(dra_claims, *objects.mutable_resource_claims());
}

bool LacksStorage(absl::Span<const v1::Changes* const> base, const v1::Changes& objects) {
  if (std::ranges::none_of(objects.pods(), NeedsClaimObject)) return false;
  int claims = objects.persistent_volume_claims_size();
  int volumes = objects.persistent_volumes_size();
  for (const v1::Changes* part : base) {
    claims += part->persistent_volume_claims_size();
    volumes += part->persistent_volumes_size();
  }
  const auto names_volume = [](const v1::PersistentVolumeClaim& claim) {
    return !claim.spec().volume_name().empty();
  };
  return claims == 0 ||
         (volumes == 0 && std::ranges::any_of(objects.persistent_volume_claims(), names_volume));
}

}  // namespace berth
