#ifndef BERTH_CORE_CLUSTER_WAITING_LIST_H_
#define BERTH_CORE_CLUSTER_WAITING_LIST_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/time/time.h"
#include "berth/v1/scheduler.pb.h"
#include "core/batch/context.h"
#include "core/batch/round.h"
#include "core/cluster/batch_objects.h"
#include "core/cluster/claims.h"
#include "core/cluster/group_keeper.h"
#include "core/cluster/pods.h"
#include "core/cluster/roster.h"
#include "core/ledger/ledger.h"
#include "core/ledger/trial.h"
#include "core/placement/placer.h"

namespace berth {

// The pods that wait for a live engine to say that they may start.
//
// A lone pod that nothing contends with never comes here: it is filtered and granted at once. The
// rest take their turns in rounds, whose starts become claims.
class WaitingList {
 public:
  // All must outlive the list.
  WaitingList(const Settings& settings, const Pods& pods, BatchObjects& objects, Ledger& ledger,
              Placer& placer)
      : settings_(settings),
        pods_(pods),
        objects_(objects),
        ledger_(ledger),
        placer_(placer),
        claims_(ledger),
        keeper_(pods, objects) {}

  Context ContextFor(Roster& roster, absl::Time now) {
    return {settings_, ledger_, placer_, objects_.queues(), objects_.topology(), roster, now};
  }

  bool empty() const { return waiters_.empty(); }
  bool is_watched() const { return is_watched_; }
  // Nobody waits while nobody watches.
  void SetWatched(bool watched);
  // Call when room may have appeared, so that newcomers leave it to those who waited.
  void Stir() { is_stirred_ = true; }

  // Why the pod, which holds nothing, may not look for a node now.
  std::optional<v1::Refusal> FindBar(const Pod& pod);
  // What the pod's claim or its last round says of it, if not that it lacks room. Changes nothing.
  std::optional<v1::Refusal> FindVerdict(const Pod& pod);
  // What to say of a pod that found no node, if not that.
  std::optional<v1::Refusal> FindExcuse(const Pod& pod);
  // Clears the room that the pod has been offered, if any, for as long as `trial` is open. Returns
  // the node, if the pod may take no other.
  std::optional<NodeId> OpenOffer(const Pod& pod, Trial& trial);
  // Call once the pod is granted, with no trial open.
  void Leave(const Pod& pod);

  void Add(std::shared_ptr<const Pod> pod, absl::flat_hash_set<std::string> except_nodes,
           absl::Time now);
  bool Review(const v1::ReviewRequest& request, absl::Time now);

  // Runs a round, and says what follows from it.
  v1::WatchResponse Announce(absl::Time now);

 private:
  struct Waiter {
    std::shared_ptr<const Pod> pod;
    uint64_t sequence = 0;
    absl::Time since;
    absl::Time until;
    // A caller may ask before the pod has been sent. After that, its absence means deletion.
    bool was_sent = false;
    absl::flat_hash_set<std::string> asked_except;
    // Those, and the nodes of vetoes until they lapse.
    absl::flat_hash_set<std::string> except_nodes;
    absl::Time vetoes_lapse = absl::InfiniteFuture();
    std::string veto_reason;
    // Unset for a lone pod that only lacks room.
    std::optional<v1::Refusal> verdict;
    absl::Time verdict_time = absl::InfinitePast();
    // Whether no departure could help, as of this revision of the nodes.
    std::optional<Revision> judged_at;
    bool is_hopeless = false;
    bool must_retry = false;
  };

  bool NeedsRound(const Pod& pod) const;
  v1::Refusal Tell(const Pod& pod, v1::Refusal refusal);
  v1::Refusal NotItsTurn(const Pod& pod);
  bool Refresh(Waiter& waiter, absl::Time now) const;
  bool IsHopeless(Waiter& waiter);
  std::vector<Waiter*> ListAwake(absl::Time now);
  void GiveUp(const std::string& key);
  void ListStragglers();
  void DropArrivedStragglers();
  bool Fits(const Claim& claim, const std::string* only);
  bool Advance(Claim& claim, absl::Time now);
  std::vector<Job> ListJobs(ClusterRoster& roster, absl::Time now);
  void Commit(Start start, absl::Time now, v1::WatchResponse& response);
  void Record(const Setback& setback, absl::Time now);
  void ReleaseStuckGangs(const Context& context, v1::WatchResponse& response);

  const Settings& settings_;
  const Pods& pods_;
  BatchObjects& objects_;
  Ledger& ledger_;
  Placer& placer_;
  Claims claims_;
  GroupKeeper keeper_;
  absl::node_hash_map<std::string, Waiter> waiters_;
  // The keys of all but the hopeless, and perhaps of some that have left.
  absl::flat_hash_set<std::string> awake_;
  Revision woken_at_ = 0;
  absl::Time next_waking_ = absl::InfinitePast();
  // What pods that have yet to call Wait were told, if not that they lack room.
  absl::flat_hash_map<std::string, v1::Refusal> told_;
  uint64_t last_sequence_ = 0;
  absl::Time next_upkeep_ = absl::InfinitePast();
  bool is_watched_ = false;
  // The pending members of gangs that had begun to start when the watcher came. Nothing else starts
  // until they wait too, or their room would go to whoever is asked about first.
  std::vector<std::string> stragglers_;
  std::optional<absl::Time> stragglers_due_;
  bool is_stirred_ = false;
  // The last round left pods that a departure could help.
  bool has_hopeful_ = false;
};

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_WAITING_LIST_H_
