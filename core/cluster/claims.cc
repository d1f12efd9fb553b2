#include "core/cluster/claims.h"

#include <algorithm>
#include <utility>

namespace berth {
namespace {

bool IsOverlay(const Claim& claim, const Claim& own) {
  return claim.id != own.id && claim.stage != Claim::Stage::kOffered;
}

bool IsAny(const Pod& /*pod*/) { return true; }

}  // namespace

Claim* Claims::Find(uint64_t id) {
  const auto found = claims_.find(id);
  return found == claims_.end() ? nullptr : &found->second;
}

Claim* Claims::OfPod(std::string_view key) {
  const auto found = ids_by_pod_.find(key);
  return found == ids_by_pod_.end() ? nullptr : Find(found->second);
}

Claim& Claims::Add(Claim claim, std::vector<Placed> places) {
  claim.id = ++last_id_;
  for (const std::shared_ptr<const Pod>& pod : claim.evicted) condemned_.insert(pod->key);
  Transaction transaction(ledger_);
  for (Placed& place : places) {
    auto stand_in = std::make_shared<Pod>(*place.allocation.pod);
    stand_in->reserved = true;
    place.allocation.pod = stand_in;
    transaction.Add(place.node, place.allocation);
    ids_by_pod_[stand_in->key] = claim.id;
    claim.places[stand_in->key] = std::move(place);
  }
  std::move(transaction).Commit();
  return claims_[last_id_] = std::move(claim);
}

void Claims::StopAwaiting(Claim& claim, absl::FunctionRef<bool(const Pod&)> is_done_with) {
  std::erase_if(claim.awaited, [&](const auto& pod) { return is_done_with(*pod); });
  std::erase_if(claim.evicted, [&](const auto& pod) {
    return is_done_with(*pod) && condemned_.erase(pod->key) > 0;
  });
}

void Claims::Offer(Claim& claim, absl::Time now) {
  StopAwaiting(claim, IsAny);
  claim.stage = Claim::Stage::kOffered;
  claim.since = now;
}

void Claims::Unbook(const Placed& place) {
  Transaction transaction(ledger_);
  transaction.Remove(place.node, *place.allocation.pod);
  std::move(transaction).Commit();
}

void Claims::Drop(uint64_t id) {
  for (const auto& [key, place] : claims_.at(id).places) {
    Unbook(place);
    ids_by_pod_.erase(key);
  }
  StopAwaiting(claims_.at(id), IsAny);
  claims_.erase(id);
}

void Claims::DropPod(const std::string& key) {
  Claim& claim = claims_.at(ids_by_pod_.extract(key).mapped());
  Unbook(claim.places.extract(key).mapped());
  if (claim.places.empty()) Drop(claim.id);
}

void Claims::Clear() {
  while (!claims_.empty()) Drop(claims_.begin()->first);
  TakeHolds();
}

std::vector<JobHold> Claims::TakeHolds() {
  std::vector<JobHold> holds;
  for (JobHold& hold : std::exchange(holds_, {})) {
    // On a node that has gone, unbooking frees an id that the places still name.
    bool is_whole = true;
    for (const Placed& place : hold.room.places) {
      is_whole &= ledger_.info(place.node).present();
      Unbook(place);
    }
    if (is_whole) holds.push_back(std::move(hold));
  }
  return holds;
}

void Claims::SetHolds(std::vector<JobHold> holds) {
  holds_ = std::move(holds);
  Transaction transaction(ledger_);
  for (const JobHold& hold : holds_) {
    for (const Placed& place : hold.room.places) transaction.Add(place.node, place.allocation);
  }
  std::move(transaction).Commit();
}

std::vector<JobHold>::const_iterator Claims::HoldOf(const Pod& pod) const {
  return std::ranges::find_if(holds_, [&](const JobHold& hold) { return hold.IsFor(pod); });
}

void Claims::EndHold(const Pod& pod) {
  const auto hold = HoldOf(pod);
  if (hold == holds_.end()) return;
  for (const Placed& place : hold->room.places) Unbook(place);
  holds_.erase(hold);
}

void Claims::Lift(const Placed& place, Transaction& transaction) const {
  const Pod& stand_in = *place.allocation.pod;
  if (ledger_.info(place.node).allocations().contains(&stand_in))
    transaction.Remove(place.node, stand_in);
}

std::vector<const Placed*> Claims::RoomOf(const Pod& pod) const {
  std::vector<const Placed*> room;
  if (const auto id = ids_by_pod_.find(pod.key); id != ids_by_pod_.end()) {
    room.push_back(&claims_.at(id->second).places.at(pod.key));
  }
  if (const auto hold = HoldOf(pod); hold != holds_.end()) {
    for (const Placed& place : hold->room.places) room.push_back(&place);
  }
  return room;
}

void Claims::LiftOwn(const Pod& pod, Transaction& transaction) const {
  for (const Placed* place : RoomOf(pod)) Lift(*place, transaction);
}

void Claims::LiftOverlays(NodeId node, const Claim& own, Transaction& transaction) const {
  std::vector<const Pod*> overlays;
  for (const auto& [pod, allocation] : ledger_.info(node).allocations()) {
    if (!pod->reserved) continue;
    const auto id = ids_by_pod_.find(pod->key);
    const Claim* claim = id == ids_by_pod_.end() ? nullptr : &claims_.at(id->second);
    if (claim == nullptr || IsOverlay(*claim, own)) overlays.push_back(pod);
  }
  for (const Pod* pod : overlays) transaction.Remove(node, *pod);
}

void Claims::LiftAllOverlays(const Claim& own, Transaction& transaction) const {
  for (const auto& [id, claim] : claims_) {
    if (!IsOverlay(claim, own)) continue;
    for (const auto& [key, place] : claim.places) Lift(place, transaction);
  }
  for (const JobHold& hold : holds_) {
    for (const Placed& place : hold.room.places) Lift(place, transaction);
  }
}

}  // namespace berth
