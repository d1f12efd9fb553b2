#ifndef BERTH_CORE_QUEUE_DIAGNOSIS_H_
#define BERTH_CORE_QUEUE_DIAGNOSIS_H_

#include <optional>
#include <string>

#include "absl/container/node_hash_map.h"
#include "absl/types/span.h"
#include "berth/v1/refusal.pb.h"
#include "core/batch/shares.h"
#include "core/ledger/allocation.h"
#include "core/ledger/node_info.h"
#include "core/model/pod.h"
#include "core/queue/cluster.h"
#include "core/queue/queued_job.h"

namespace berth {

// Why a valid pod is pending. Its condition and every question take their words from here: the
// status that `FindStatus` gives, or else the nodes' refusal as `Diagnoser` completes it. Nothing
// here changes a decision.

// Its scheduling gate, its nomination, what its last turn found, or a refusal by its queue or for
// its claims. Nothing for a pod that needs no more than a node with room.
std::optional<v1::Refusal> FindStatus(const Pod& pod, const Cluster& cluster);

// For a pod of a job that has a nomination.
v1::Refusal DescribeNomination(const QueuedJob& job, const Pod& pod, const Cluster& cluster);

// As in "evicting pod ml/a and 2 others". Empty if it has no victims of its own.
std::string DescribeVictims(const Nomination& nomination, const Cluster& cluster);

// As in "pod ml/a and 2 others", for `count` pods in all.
std::string NamePods(const Pod& first, size_t count);

// Finds the cause behind a lack of room. That all cards are in use is of little help if idle ones
// are reserved, or if borrowed ones could be had with a larger share.
//
// The cluster must not change while this exists.
class Diagnoser {
 public:
  // One pod's part of a reservation.
  struct Reserved {
    NodeId node = 0;
    Occupant occupant;
  };

  explicit Diagnoser(Cluster& cluster) : cluster_(cluster) {}

  // Completes the nodes' refusal of a pod that has no status.
  v1::Refusal Diagnose(const Pod& pod, v1::Refusal refusal);
  // Puts the cause first in the refusal of pods that must start together, if it finds one.
  void LeadWithCause(absl::Span<const Pod* const> pods, v1::Refusal& refusal);

  // Another job's reservation in which the pod would fit.
  std::optional<Reserved> FindReservation(const Pod& pod) const;
  // What the queues deserve while this leaf wants all that it can get.
  const Shares& SharesFor(QueueId leaf);

 private:
  bool IsKeptFrom(const Pod& pod, const Occupant& other) const;
  bool FitWithoutReservations(absl::Span<const Pod* const> pods);
  std::string DescribeReservation(const Reserved& reserved, const Pod& pod) const;
  Amounts CardsWantedBy(absl::Span<const Pod* const> pods) const;
  // Empty unless its share keeps the job from borrowed cards.
  std::string DescribeShare(absl::Span<const Pod* const> pods);

  Cluster& cluster_;
  absl::node_hash_map<QueueId, Shares> shares_;
};

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_DIAGNOSIS_H_
