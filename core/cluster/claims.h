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
#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "core/batch/holds.h"
#include "core/batch/job.h"
#include "core/ledger/ledger.h"
#include "core/ledger/transaction.h"

namespace berth {

// Room that a round gave to waiting pods, until they take it.
struct Claim {
  enum class Stage : uint8_t {
    // Of an elastic member whose gang has yet to start. It lasts until the next round.
    kDeferred,
    kProposed,
    kAwaitingVictims,
    kOffered,
  };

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

// Keeps claims, and the room held for large jobs, booked in the ledger.
class Claims {
 public:
  // `ledger` must outlive this.
  explicit Claims(Ledger& ledger) : ledger_(ledger) {}

  absl::btree_map<uint64_t, Claim>& all() { return claims_; }
  Claim* Find(uint64_t id);
  Claim* OfPod(std::string_view key);
  // The pods whose eviction a claim has proposed.
  const absl::flat_hash_set<std::string>& condemned() const { return condemned_; }

  // Gives `claim` its id and its `places`.
  Claim& Add(Claim claim, std::vector<Placed> places);
  // Those pods are no longer condemned either, as new ones may take their names.
  void StopAwaiting(Claim& claim, absl::FunctionRef<bool(const Pod&)> is_done_with);
  // From then on it awaits nobody.
  void Offer(Claim& claim, absl::Time now);
  void Drop(uint64_t id);
  // Frees one pod's place, and the claim with its last.
  void DropPod(const std::string& key);
  void Clear();

  // Takes them out of the ledger.
  std::vector<JobHold> TakeHolds();
  void SetHolds(std::vector<JobHold> holds);
  // Frees the room that is held for the pod's job.
  void EndHold(const Pod& pod);

  // The calls below take stand-ins out of the ledger for as long as `transaction` is open.

  // Those that keep room for the pod itself, or hold it for its job.
  void LiftOwn(const Pod& pod, Transaction& transaction) const;
  // The same places, left where they are.
  std::vector<const Placed*> RoomOf(const Pod& pod) const;
  // Those on `node` that are only booked on top of others: held room, and claims other than `own`
  // that are not on offer yet. What is left is what a pod of `own` must fit beside.
  void LiftOverlays(NodeId node, const Claim& own, Transaction& transaction) const;
  // The same on every node.
  void LiftAllOverlays(const Claim& own, Transaction& transaction) const;

 private:
  void Unbook(const Placed& place);
  void Lift(const Placed& place, Transaction& transaction) const;
  std::vector<JobHold>::const_iterator HoldOf(const Pod& pod) const;

  Ledger& ledger_;
  absl::btree_map<uint64_t, Claim> claims_;
  absl::flat_hash_map<std::string, uint64_t> ids_by_pod_;
  absl::flat_hash_set<std::string> condemned_;
  std::vector<JobHold> holds_;
  uint64_t last_id_ = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_CLAIMS_H_
