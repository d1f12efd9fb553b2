#ifndef BERTH_CORE_CLUSTER_GATE_H_
#define BERTH_CORE_CLUSTER_GATE_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "berth/v1/refusal.pb.h"
#include "core/cluster/batch_objects.h"
#include "core/cluster/claims.h"
#include "core/cluster/pods.h"
#include "core/cluster/stragglers.h"
#include "core/cluster/waiters.h"
#include "core/ledger/ledger.h"
#include "core/placement/placer.h"

namespace berth {

// The refusal of a pod whose fate the next round decides.
v1::Refusal WaitsForItsTurn();

// Says between rounds whether a pod may look for a node at once, and what to tell it if not.
class Gate {
 public:
  // All must outlive the gate.
  Gate(const Pods& pods, BatchObjects& objects, const Ledger& ledger, Placer& placer,
       Waiters& waiters, Claims& claims, Stragglers& stragglers)
      : pods_(pods),
        objects_(objects),
        ledger_(ledger),
        placer_(placer),
        waiters_(waiters),
        claims_(claims),
        stragglers_(stragglers) {}

  bool is_watched() const { return is_watched_; }
  void SetWatched(bool watched);

  // Call when room may have appeared other than by a departure or a change of nodes.
  void Stir() { is_stirred_ = true; }
  // Lets no newcomer pass until the next round, as a waiting pod may start in it.
  void Close() { is_stirred_ = has_hopeful_ = true; }
  // Call after a round. `has_hopeful` says that it left pods that a departure could help.
  void Open(bool has_hopeful);

  // As for `WaitingList`.
  std::optional<v1::Refusal> FindBar(const Pod& pod);
  std::optional<v1::Refusal> FindVerdict(const Pod& pod) const;
  std::optional<v1::Refusal> FindExcuse(const Pod& pod);

  // What a pod that did not wait yet was told, if not that it lacks room.
  std::optional<v1::Refusal> TakeTold(const std::string& key);

 private:
  bool IsClosed() const;
  v1::Refusal DescribeClaim(const Claim& claim, const Pod& pod) const;
  v1::Refusal Tell(const Pod& pod, v1::Refusal refusal);
  v1::Refusal NotItsTurn(const Pod& pod);

  const Pods& pods_;
  BatchObjects& objects_;
  const Ledger& ledger_;
  Placer& placer_;
  Waiters& waiters_;
  Claims& claims_;
  Stragglers& stragglers_;
  absl::flat_hash_map<std::string, v1::Refusal> told_;
  bool is_watched_ = false;
  bool is_stirred_ = false;
  bool has_hopeful_ = false;
  // As of the last round.
  uint64_t departures_ = 0;
  Revision node_revision_ = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_GATE_H_
