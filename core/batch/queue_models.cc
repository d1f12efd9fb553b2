// The part of `Queues` that relates its measures of cards: a vendor's count, a key that names some
// models, and one model.

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "core/batch/queues.h"

namespace berth {
namespace {

using Role = Resource::Role;

}  // namespace

bool Queues::CountsSlots(const Resource& resource) const {
  return resource.BelongsToVendor() && std::ranges::any_of(kinds_, [&](const auto& kind) {
           return kind->vendor == resource.vendor && kind->counts_slots;
         });
}

// Adds a resource for each model that no other counts on its own.
void Queues::ListModels() {
  names_models_ = std::ranges::count(resources_, Role::kModelKey, &Resource::role) > 0;
  std::vector<const Resource*> counted_alone;
  for (const Interned<Resource>& resource : resources_) {
    std::vector<const Resource*>& models = models_.emplace_back();
    for (const Interned<DeviceKind>& kind : kinds_) {
      if (resource->BelongsToVendor() ? kind->vendor == resource->vendor
                                      : resource->Covers(*kind->model_resource))
        models.push_back(kind->model_resource.get());
    }
    std::ranges::sort(models);
    models.erase(std::ranges::unique(models).begin(), models.end());
    if (models.size() == 1 && resource->CountsCards() && !CountsSlots(*resource))
      counted_alone.push_back(models.front());
  }
  std::vector<Interned<Resource>> others;
  for (const Interned<DeviceKind>& kind : kinds_) {
    if (!in_use_ || std::ranges::count(counted_alone, kind->model_resource.get()) > 0) continue;
    counted_alone.push_back(kind->model_resource.get());
    others.push_back(kind->model_resource);
  }
  std::ranges::sort(others, {}, &Resource::name);
  for (const Interned<Resource>& model : others) {
    resources_.push_back(model);
    models_.push_back({model.get()});
  }
  counts_models_ = names_models_ || !others.empty();
}

// Whether some card could count under both.
bool Queues::Overlap(size_t a, size_t b) const {
  if (resources_[a]->BelongsToVendor() && resources_[b]->BelongsToVendor())
    return resources_[a]->vendor == resources_[b]->vendor;
  return a == b || std::ranges::find_first_of(models_[a], models_[b]) != models_[a].end();
}

// Where some queue lists a vendor's cards or a model in `deserved`, one that lists only other
// things deserves none of them.
void Queues::DeserveNoUnlistedCards() {
  std::vector<std::vector<size_t>> listed(queues_.size());
  std::vector<bool> is_listed(resources_.size());
  for (size_t id = 0; id < queues_.size(); ++id) {
    for (size_t r = 0; r < resources_.size(); ++r) {
      if (queues_[id].deserved[r] < 0 || !resources_[r]->IsOfCards()) continue;
      listed[id].push_back(r);
      is_listed[r] = true;
    }
  }
  for (size_t r = 0; r < resources_.size(); ++r) {
    const auto overlaps = [&](size_t other) { return Overlap(r, other); };
    bool is_shared_out = false;
    for (size_t other = 0; other < resources_.size() && resources_[r]->CountsCards(); ++other) {
      is_shared_out |= is_listed[other] && overlaps(other) &&
                       resources_[other]->IsOfModels() == resources_[r]->IsOfModels();
    }
    for (size_t id = 0; id < queues_.size() && is_shared_out; ++id) {
      Queue& queue = queues_[id];
      if (queue.children.empty() && !queue.spec.deserved.empty() &&
          std::ranges::none_of(listed[id], overlaps))
        queue.deserved[r] = 0;
    }
  }
}

// Weights divide each model on its own. They divide a count of several only if it is scarce in its
// own right, as a share of it is stated or a parent is limited in it.
void Queues::ChooseDivided() {
  for (size_t r = 0; r < resources_.size(); ++r) {
    const Resource& resource = *resources_[r];
    const auto is_scarce = [&](const Queue& queue) {
      return queue.deserved[r] >= 0 || queue.guarantee[r] > 0 ||
             (!queue.children.empty() && std::isfinite(queue.capability[r]));
    };
    if (resource.CountsCards()) {
      is_divided_.push_back((models_[r].size() == 1 && !CountsSlots(resource)) ||
                            std::ranges::any_of(queues_, is_scarce));
    } else {
      // Memory and cores measure cards only roughly, as a pod's demand depends on the card that it
      // gets.
      is_divided_.push_back(resource.role != Role::kDeviceMemory &&
                            resource.role != Role::kDeviceCores);
    }
  }
}

void Queues::SetCeilings() {
  for (Queue& queue : queues_) queue.ceiling = queue.capability;
  for (size_t wide = 0; wide < resources_.size(); ++wide) {
    if (!resources_[wide]->CountsCards() || CountsSlots(*resources_[wide])) continue;
    for (size_t r = 0; r < resources_.size(); ++r) {
      if (r == wide || !resources_[r]->IsOfModels() || models_[r].empty() ||
          !std::ranges::includes(models_[wide], models_[r]))
        continue;
      for (Queue& queue : queues_) {
        double& ceiling = queue.ceiling[r];
        ceiling = std::min(ceiling, queue.capability[wide]);
        if (queue.deserved[wide] >= 0) ceiling = std::min(ceiling, queue.deserved[wide]);
      }
    }
  }
}

absl::InlinedVector<Queues::Room, 16> Queues::RoomByModelKey(QueueId leaf,
                                                             const QueueUsage& usage) const {
  absl::InlinedVector<Room, 16> rooms;
  const Amounts kept = KeptForOthers(kRoot, leaf, usage);
  for (size_t r = 0; r < resources_.size(); ++r) {
    if (resources_[r]->role != Role::kModelKey) continue;
    Room& room = rooms.emplace_back(r, std::nullopt, std::numeric_limits<double>::infinity());
    if (kept[r] > 0) {
      room.most = std::max(Capacity(*resources_[r], usage) - Used(kRoot, usage)[r] - kept[r],
                           queues_[leaf].guarantee[r] - Used(leaf, usage)[r]);
    }
    for (QueueId id = leaf;; id = queues_[id].parent) {
      const Queue& queue = queues_[id];
      const double used = Used(id, usage)[r];
      room.most = std::min(room.most, queue.capability[r] - used);
      if (id == kRoot) break;
      // A guarantee is a share too, and that of a parent may be all its other children's.
      if (queue.deserved[r] < 0 && (id != leaf || queue.guarantee[r] == 0)) continue;
      const double own = std::max(queue.deserved[r], queue.guarantee[r]) - used;
      room.own = std::min(room.own.value_or(own), own);
    }
  }
  return rooms;
}

}  // namespace berth
