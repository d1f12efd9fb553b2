// The part of `Queues` that relates its measures of cards: a vendor's count, a key that names some
// models, and one model.

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "absl/container/btree_set.h"
#include "core/batch/queues.h"

namespace berth {
namespace {

using Role = Resource::Role;

// Whether the resource is the measure of exactly one model's cards.
bool CountsOneModel(const Queues& queues, size_t r) {
  const Resource& resource = *queues.resources()[r];
  return queues.ModelsOf(r).size() == 1 &&
         (resource.IsOfModels() ||
          (resource.CountsCards() && !queues.names_models() && !queues.CountsSlots(resource)));
}

// What the slices and replicas that are listed by name come to, in a measure of cards.
double CardsInParts(const Queues& queues, const QueueAmounts& listed, size_t r) {
  double millis = 0;
  for (const auto& [resource, amount] : listed) {
    double each = 0;
    for (const Interned<DeviceKind>& kind : queues.kinds()) {
      if (kind->resource == resource &&
          std::ranges::binary_search(queues.ModelsOf(r), kind->model_resource.get()))
        each = std::max(each, kind->cards());
    }
    millis += each * amount * kMillisPerCard;
  }
  return millis;
}

// The share is not one of cards of other models, which could never be cut into those parts.
void DeserveOnlyParts(const Queues& queues, size_t wide, Queues::Queue& queue) {
  queue.deserved[wide] = CardsInParts(queues, queue.spec.deserved, wide);
  for (size_t r = 0; queue.deserved[wide] > 0 && r < queue.deserved.size(); ++r) {
    if (queues.resources()[r]->IsOfModels() &&
        std::ranges::includes(queues.ModelsOf(wide), queues.ModelsOf(r)) &&
        CardsInParts(queues, queue.spec.deserved, r) == 0)
      queue.deserved[r] = 0;
  }
}

}  // namespace

bool Queues::CountsSlots(const Resource& resource) const {
  return resource.BelongsToVendor() && std::ranges::any_of(kinds_, [&](const auto& kind) {
           return kind->vendor == resource.vendor && kind->counts_slots;
         });
}

// Adds a resource for each model that no other counts on its own. Promises need them even where
// there are no queues.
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
    if (resource->role == Role::kModelKey && models.size() > 1) wide_keys_.push_back(resource);
    if (CountsOneModel(*this, models_.size() - 1)) counted_alone.push_back(models.front());
  }
  std::vector<Interned<Resource>> others;
  for (const Interned<DeviceKind>& kind : kinds_) {
    if (std::ranges::count(counted_alone, kind->model_resource.get()) > 0) continue;
    counted_alone.push_back(kind->model_resource.get());
    others.push_back(kind->model_resource);
  }
  std::ranges::sort(others, {}, &Resource::name);
  for (const Interned<Resource>& model : others) {
    resources_.push_back(model);
    models_.push_back({model.get()});
  }
  counts_models_ = names_models_ || (in_use_ && !others.empty());
}

// Whether some card could count under both.
bool Queues::Overlap(size_t a, size_t b) const {
  if (resources_[a]->BelongsToVendor() && resources_[b]->BelongsToVendor())
    return resources_[a]->vendor == resources_[b]->vendor;
  return a == b || std::ranges::find_first_of(models_[a], models_[b]) != models_[a].end();
}

// Whether `wide` counts all the cards of `narrow`, which is of models, and in the same unit.
bool Queues::Includes(size_t wide, size_t narrow) const {
  return wide != narrow && resources_[wide]->CountsCards() && resources_[narrow]->IsOfModels() &&
         !models_[narrow].empty() && std::ranges::includes(models_[wide], models_[narrow]) &&
         !CountsSlots(*resources_[wide]);
}

// The measures of cards in its own `deserved`.
std::vector<size_t> Queues::ListedCards(const Queue& queue) const {
  std::vector<size_t> listed;
  for (const auto& [resource, amount] : queue.spec.deserved) {
    if (resource->IsOfCards())
      listed.push_back(std::ranges::find(resources_, resource) - resources_.begin());
  }
  return listed;
}

// A queue that lists a model in `deserved` deserves no other. And where some queue lists cards, a
// leaf that lists only other things deserves none of them, but for those that its slices come to.
void Queues::DeserveNoUnlistedCards() {
  absl::btree_set<size_t> by_any;
  for (const Queue& queue : queues_) {
    for (const size_t r : ListedCards(queue)) by_any.insert(r);
  }
  const auto is_of_models = [&](size_t r) { return resources_[r]->IsOfModels(); };
  for (Queue& queue : absl::MakeSpan(queues_).subspan(1)) {
    const std::vector<size_t> listed = ListedCards(queue);
    const bool lists_models = std::ranges::any_of(listed, is_of_models);
    for (size_t r = 0; r < resources_.size() && !queue.spec.deserved.empty(); ++r) {
      const auto overlaps = [&](size_t other) { return Overlap(r, other); };
      if (!resources_[r]->CountsCards() || std::ranges::any_of(listed, overlaps)) continue;
      const auto shares_it_out = [&](size_t other) {
        return overlaps(other) && is_of_models(other) == is_of_models(r);
      };
      if (lists_models ? is_of_models(r)
                       : queue.children.empty() && std::ranges::any_of(by_any, shares_it_out))
        DeserveOnlyParts(*this, r, queue);
    }
  }
}

// Weights divide each model on its own. They divide any other count of cards only if it is scarce
// in its own right, as a share of it is stated or a parent is limited in it.
bool Queues::IsDivided(size_t r) const {
  const Resource& resource = *resources_[r];
  // Memory and cores measure cards only roughly, as a pod's demand depends on the card that it
  // gets.
  if (!resource.CountsCards())
    return resource.role != Role::kDeviceMemory && resource.role != Role::kDeviceCores;
  const auto is_scarce = [&](const Queue& queue) {
    return std::ranges::count(queue.spec.deserved, resources_[r], &Resources::Entry::first) > 0 ||
           queue.guarantee[r] > 0 ||
           (!queue.children.empty() && std::isfinite(queue.capability[r]));
  };
  return CountsOneModel(*this, r) || !counts_models_ || std::ranges::any_of(queues_, is_scarce);
}

void Queues::ChooseCounted() {
  for (size_t r = 0; r < resources_.size(); ++r) {
    const bool is_divided = IsDivided(r);
    const bool is_stated_model =
        resources_[r]->IsOfModels() && queues_[kRoot].deserved_below[r] > 0;
    for (Queue& queue : queues_) {
      bool counts = queue.spec.deserved.empty() ? is_divided : queue.deserved[r] >= 0;
      if (!counts && is_stated_model) {
        // A queue that states only how many cards it deserves gives way to one that states which.
        const std::vector<size_t> listed = ListedCards(queue);
        counts = !listed.empty() && std::ranges::all_of(listed, [&](size_t other) {
          return resources_[other]->BelongsToVendor();
        });
      }
      queue.counts.push_back(counts);
    }
  }
}

void Queues::SetCeilings() {
  for (Queue& queue : queues_) queue.ceiling = queue.capability;
  for (size_t wide = 0; wide < resources_.size(); ++wide) {
    for (size_t r = 0; r < resources_.size(); ++r) {
      if (!Includes(wide, r)) continue;
      for (Queue& queue : queues_) {
        double& ceiling = queue.ceiling[r];
        ceiling = std::min(ceiling, queue.capability[wide]);
        if (queue.deserved[wide] >= 0) ceiling = std::min(ceiling, queue.deserved[wide]);
      }
    }
  }
}

absl::InlinedVector<Queues::Room, 16> Queues::RoomByModel(QueueId leaf,
                                                          const QueueUsage& usage) const {
  constexpr double kAll = std::numeric_limits<double>::infinity();
  absl::InlinedVector<Room, 16> rooms;
  absl::InlinedVector<size_t, 4> guaranteed;
  const Amounts kept = KeptForOthers(kRoot, leaf, usage);
  for (size_t r = 0; r < resources_.size(); ++r) {
    if (!resources_[r]->IsOfModels()) continue;
    const auto capacity = [&] { return Capacity(*resources_[r], usage); };
    const double guarantee_left = queues_[leaf].guarantee[r] - Used(leaf, usage)[r];
    Room& room = rooms.emplace_back(r, kAll, kAll);
    if (kept[r] > 0)
      room.most = std::max(capacity() - Used(kRoot, usage)[r] - kept[r], guarantee_left);
    for (QueueId id = leaf;; id = queues_[id].parent) {
      const Queue& queue = queues_[id];
      room.most = std::min(room.most, queue.capability[r] - Used(id, usage)[r]);
      if (id == kRoot) break;
      if (queue.deserved[r] >= 0)
        room.own = std::min(room.own, queue.deserved[r] - Used(id, usage)[r]);
    }
    const double stated = queues_[kRoot].deserved_below[r];
    if (room.own == kAll && stated > 0 && queues_[leaf].counts[r])
      room.own = capacity() - stated - Used(leaf, usage)[r];
    if (guarantee_left <= 0) continue;
    room.own = std::max(room.own, guarantee_left);
    guaranteed.push_back(r);
  }
  // What is kept for the queue comes before what nobody has claimed.
  for (Room& room : rooms) {
    const auto overlaps = [&](size_t r) { return Overlap(room.resource, r); };
    room.is_unclaimed =
        room.own == kAll && !guaranteed.empty() && std::ranges::none_of(guaranteed, overlaps);
  }
  return rooms;
}

}  // namespace berth
