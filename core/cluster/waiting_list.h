#ifndef BERTH_CORE_CLUSTER_WAITING_LIST_H_
#define BERTH_CORE_CLUSTER_WAITING_LIST_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "berth/v1/scheduler.pb.h"
#include "core/batch/context.h"
#include "core/batch/round.h"
#include "core/cluster/batch_objects.h"
#include "core/cluster/claim_keeper.h"
#include "core/cluster/claimed_room.h"
#include "core/cluster/claims.h"
#include "core/cluster/gate.h"
#include "core/cluster/group_keeper.h"
#include "core/cluster/pods.h"
#include "core/cluster/roster.h"
#include "core/cluster/stragglers.h"
#include "core/cluster/waiters.h"
#include "core/ledger/ledger.h"
#include "core/ledger/transaction.h"
#include "core/placement/placer.h"

namespace berth {

// Gives their turns to the pods that wait for a live engine to say that they may start.
//
// A lone pod that nothing contends with never waits: it passes the `Gate`, and is granted at once.
// The rest take their turns in rounds, whose starts the `ClaimKeeper` sees through.
class WaitingList {
 public:
  // All must outlive the list.
  WaitingList(const Settings& settings, const Pods& pods, BatchObjects& objects, Ledger& ledger,
              Placer& placer);

  Context ContextFor(Roster& roster, absl::Time now) {
    return {settings_, ledger_, placer_, objects_.queues(), objects_.topology(), roster, now};
  }

  bool empty() const { return waiters_.empty(); }
  bool is_watched() const { return gate_.is_watched(); }
  // Nobody waits while nobody watches.
  void SetWatched(bool watched);
  // Call when a limit may have risen, so that newcomers leave the room to those who waited.
  void Stir() { gate_.Stir(); }

  // Why the pod, which holds nothing, may not look for a node now.
  std::optional<v1::Refusal> FindBar(const Pod& pod);
  // What the pod's claim or its last round says of it, if not that it lacks room. Changes nothing.
  std::optional<v1::Refusal> FindVerdict(const Pod& pod) const { return gate_.FindVerdict(pod); }
  // What to say of a pod that found no node, if not that.
  std::optional<v1::Refusal> FindExcuse(const Pod& pod) { return gate_.FindExcuse(pod); }

  // The room that is kept or held for the pod.
  std::vector<const Placed*> RoomOf(const Pod& pod) const { return claims_.RoomOf(pod); }
  // Frees the room that is kept or held for the pod, for as long as `transaction` is open.
  void LiftRoomOf(const Pod& pod, Transaction& transaction) const {
    claims_.LiftOwn(pod, transaction);
  }
  // Does that, and if the room is on offer, also clears what others have booked on top of it.
  Opening OpenRoomOf(const std::shared_ptr<const Pod>& pod, Transaction& transaction);
  // Call once the pod is granted, with no trial open.
  void Leave(const Pod& pod);
  // Call once a pod that could not be bound has given back `place`.
  void NoteFailure(Placed place, std::string_view failure);

  void Add(std::shared_ptr<const Pod> pod, absl::flat_hash_set<std::string> except_nodes,
           absl::Time now);
  bool Review(const v1::ReviewRequest& request, absl::Time now);

  // Runs a round, and says what follows from it.
  v1::WatchResponse Announce(absl::Time now);

 private:
  std::vector<Job> ListJobs(ClusterRoster& roster, absl::Time now);
  void Commit(std::vector<Start> starts, const Context& context, v1::WatchResponse& response);
  bool Record(const Setback& setback, absl::Time now);
  void Judge(Waiter& waiter);
  void ReleaseStuckGangs(const Context& context, v1::WatchResponse& response);
  void ListRetries(v1::WatchResponse& response);

  const Settings& settings_;
  const Pods& pods_;
  BatchObjects& objects_;
  Ledger& ledger_;
  Placer& placer_;
  Waiters waiters_;
  Stragglers stragglers_;
  Claims claims_;
  ClaimedRoom claimed_room_;
  ClaimKeeper claim_keeper_;
  GroupKeeper group_keeper_;
  Gate gate_;
  absl::Time last_announcement_;
  absl::Time next_upkeep_ = absl::InfinitePast();
};

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_WAITING_LIST_H_
