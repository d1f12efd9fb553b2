#ifndef BERTH_CORE_CLUSTER_CLAIMS_H_
#define BERTH_CORE_CLUSTER_CLAIMS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "core/batch/held_room.h"
#include "core/batch/job.h"
#include "core/ledger/ledger.h"
#include "core/ledger/trial.h"

namespace berth {

// Room that a round gave to waiting pods, until they take it.
struct Claim {
  enum class Stage : uint8_t { kProposed, kAwaitingVictims, kOffered };

  uint64_t id = 0;
  Stage stage = Stage::kOffered;
  absl::Time since;
  // Empty for a lone pod.
  std::string gang;
  // By pod. Each is booked under a stand-in, on top of any victims.
  absl::btree_map<std::string, Placed> places;
  std::vector<std::shared_ptr<const Pod>> evicted;
  // Those, and any others that must be gone first.
  std::vector<std::shared_ptr<const Pod>> awaited;
  // The pods may take their own nodes only.
  bool is_pinned = false;
  bool is_partly_taken = false;
};

// Keeps claims, and the room held for a large job, booked in the ledger.
class Claims {
 public:
  // `ledger` must outlive this.
  explicit Claims(Ledger& ledger) : ledger_(ledger) {}

  absl::btree_map<uint64_t, Claim>& all() { return claims_; }
  Claim* Find(uint64_t id);
  Claim* OfPod(std::string_view key);
  // The pods whose eviction a claim has proposed.
  absl::flat_hash_set<std::string> Condemned() const;

  // Gives `claim` its id and its `places`.
  Claim& Add(Claim claim, std::vector<Placed> places);
  void Drop(uint64_t id);
  // Frees one pod's place, and the claim with its last.
  void DropPod(const std::string& key);
  void Clear();

  // Takes it out of the ledger.
  std::optional<HeldRoom> TakeHeldRoom();
  void SetHeldRoom(std::optional<HeldRoom> room);

  // Takes off `node` whatever is only booked there on top of others: held room, and claims that
  // still await victims. What is left is what a pod that has been offered room must fit beside.
  void LiftOverlays(NodeId node, Trial& trial) const;

 private:
  void Unbook(const Placed& place);

  Ledger& ledger_;
  absl::btree_map<uint64_t, Claim> claims_;
  absl::flat_hash_map<std::string, uint64_t> ids_by_pod_;
  std::optional<HeldRoom> held_room_;
  uint64_t last_id_ = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_CLAIMS_H_
