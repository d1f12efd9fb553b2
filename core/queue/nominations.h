#ifndef BERTH_CORE_QUEUE_NOMINATIONS_H_
#define BERTH_CORE_QUEUE_NOMINATIONS_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/time/time.h"
#include "absl/types/span.h"
#include "berth/v1/scheduler.pb.h"
#include "core/batch/cycle.h"
#include "core/batch/cycle_context.h"
#include "core/batch/job.h"
#include "core/fit/cluster_rules.h"
#include "core/ledger/node_info.h"
#include "core/ledger/reservation.h"
#include "core/ledger/transaction.h"
#include "core/model/pod.h"
#include "core/queue/cluster.h"
#include "core/queue/queued_job.h"

namespace berth {

// These find the events that happen to nominated jobs, and give them to `SchedulingQueue::Step`.

// Nominates what a cycle has scheduled. What evicts, or is pinned, is first proposed to the caller.
JobId Nominate(ScheduleResult result, absl::Time now, Cluster& cluster,
               v1::WatchResponse& response);

// Proposes evictions that nominate no pod. `gang` may be empty.
void ProposeEvictions(std::string gang, absl::Span<const Victim> victims, absl::Time now,
                      Cluster& cluster, v1::WatchResponse& response);

// Proposes that the gang's bound members be evicted.
void ProposeGangEviction(const Gang& gang, std::string_view reason, PodLister& lister,
                         absl::Time now, Cluster& cluster, v1::WatchResponse& response);

// Takes the caller's answer to a proposal. Returns whether the proposal stands.
bool Review(const v1::ReviewRequest& request, absl::Time now, Cluster& cluster);

// How long a nominated job may stay in its state.
absl::Duration TimeoutOf(const QueuedJob& job, const PodTable& pods);

// Moves each nominated job on if its victims have gone, its nodes have changed or its time is up.
void AdvanceNominations(absl::Time now, Cluster& cluster);

// For a pod that has called Wait. If it could have started, it is told again to come, or else it
// loses its nomination.
void RepeatNomination(const std::string& key, absl::Time now, Cluster& cluster);

// For a pod that has come for a node. If it would be the first of its gang to start, and the others
// could no longer follow, the gang's nominations are cancelled.
void CancelIfGangIsShort(const Pod& pod, Cluster& cluster);

// What a pod finds when it comes for a node.
struct NominatedPlace {
  // On the nominated node, and on the planned cards if it can be. Unset if the pod may not start
  // yet, does not fit there, or is over a limit.
  std::optional<Placement> placement;
  // Set if the pod may take no other node.
  std::optional<NodeId> only_node;
  ClusterRules::Scope scope = ClusterRules::Scope::kAll;
};

// Takes the reservations that the pod may ignore out of the ledger, while `transaction` is open.
NominatedPlace FindNominatedPlace(const std::shared_ptr<const Pod>& pod, const Cluster& cluster,
                                  Transaction& transaction);

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_NOMINATIONS_H_
