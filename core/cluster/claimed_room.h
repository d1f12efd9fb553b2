#ifndef BERTH_CORE_CLUSTER_CLAIMED_ROOM_H_
#define BERTH_CORE_CLUSTER_CLAIMED_ROOM_H_

#include <memory>
#include <optional>

#include "core/batch/job.h"
#include "core/cluster/batch_objects.h"
#include "core/cluster/claims.h"
#include "core/ledger/ledger.h"
#include "core/ledger/transaction.h"
#include "core/model/pod.h"
#include "core/model/settings.h"

namespace berth {

// What a pod finds when it comes for the room that it has claimed.
struct Opening {
  // On the claimed node, and on the planned cards if it can be. Unset if the pod does not fit
  // there, or is over a limit.
  std::optional<Placed> place;
  // Set if the pod may take no other node.
  std::optional<NodeId> only_node;
};

// Tries pods in the room that their claims keep.
class ClaimedRoom {
 public:
  // All must outlive this.
  ClaimedRoom(const Settings& settings, Ledger& ledger, BatchObjects& objects, const Claims& claims)
      : settings_(settings), ledger_(ledger), objects_(objects), claims_(claims) {}

  // Clears the pod's place in `claim` for as long as `transaction` is open.
  Opening Open(const Claim& claim, const std::shared_ptr<const Pod>& pod,
               Transaction& transaction) const;

 private:
  std::optional<Placed> Fit(const std::shared_ptr<const Pod>& pod, const Placed& planned) const;
  bool HasLimit(const Pod& pod) const;

  const Settings& settings_;
  Ledger& ledger_;
  BatchObjects& objects_;
  const Claims& claims_;
};

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_CLAIMED_ROOM_H_
