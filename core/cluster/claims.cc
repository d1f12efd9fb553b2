#include "core/cluster/claims.h"

#include <utility>

namespace berth {

Claim* Claims::Find(uint64_t id) {
  const auto found = claims_.find(id);
  return found == claims_.end() ? nullptr : &found->second;
}

Claim* Claims::OfPod(std::string_view key) {
  const auto found = ids_by_pod_.find(key);
  return found == ids_by_pod_.end() ? nullptr : Find(found->second);
}

absl::flat_hash_set<std::string> Claims::Condemned() const {
  absl::flat_hash_set<std::string> keys;
  for (const auto& [id, claim] : claims_) {
    if (claim.stage == Claim::Stage::kOffered) continue;
    for (const std::shared_ptr<const Pod>& pod : claim.evicted) keys.insert(pod->key);
  }
  return keys;
}

Claim& Claims::Add(Claim claim, std::vector<Placed> places) {
  claim.id = ++last_id_;
  Trial trial(ledger_);
  for (Placed& place : places) {
    auto stand_in = std::make_shared<Pod>(*place.booking.pod);
    stand_in->reserved = true;
    place.booking.pod = stand_in;
    trial.Book(place.node, place.booking);
    ids_by_pod_[stand_in->key] = claim.id;
    claim.places[stand_in->key] = std::move(place);
  }
  std::move(trial).Keep();
  return claims_[last_id_] = std::move(claim);
}

void Claims::Unbook(const Placed& place) {
  Trial trial(ledger_);
  trial.Unbook(place.node, *place.booking.pod);
  std::move(trial).Keep();
}

void Claims::Drop(uint64_t id) {
  for (const auto& [key, place] : claims_.at(id).places) {
    Unbook(place);
    ids_by_pod_.erase(key);
  }
  claims_.erase(id);
}

void Claims::DropPod(const std::string& key) {
  Claim& claim = claims_.at(ids_by_pod_.extract(key).mapped());
  Unbook(claim.places.extract(key).mapped());
  if (claim.places.empty()) Drop(claim.id);
}

void Claims::Clear() {
  while (!claims_.empty()) Drop(claims_.begin()->first);
  TakeHeldRoom();
}

std::optional<HeldRoom> Claims::TakeHeldRoom() {
  if (!held_room_) return std::nullopt;
  // On a node that has gone, unbooking would free an id that the places still name.
  bool is_whole = true;
  for (const Placed& place : held_room_->places) {
    is_whole &= ledger_.books(place.node).present();
    Unbook(place);
  }
  std::optional<HeldRoom> room = std::exchange(held_room_, std::nullopt);
  return is_whole ? std::move(room) : std::nullopt;
}

void Claims::SetHeldRoom(std::optional<HeldRoom> room) {
  held_room_ = std::move(room);
  if (!held_room_) return;
  Trial trial(ledger_);
  for (const Placed& place : held_room_->places) trial.Book(place.node, place.booking);
  std::move(trial).Keep();
}

void Claims::LiftOverlays(NodeId node, Trial& trial) const {
  std::vector<const Pod*> overlays;
  for (const auto& [pod, booking] : ledger_.books(node).bookings()) {
    if (!pod->reserved) continue;
    const auto id = ids_by_pod_.find(pod->key);
    const Claim* claim = id == ids_by_pod_.end() ? nullptr : &claims_.at(id->second);
    if (claim == nullptr || claim->stage != Claim::Stage::kOffered) overlays.push_back(pod);
  }
  for (const Pod* pod : overlays) trial.Unbook(node, *pod);
}

}  // namespace berth
