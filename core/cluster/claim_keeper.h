#ifndef BERTH_CORE_CLUSTER_CLAIM_KEEPER_H_
#define BERTH_CORE_CLUSTER_CLAIM_KEEPER_H_

#include <string>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "berth/v1/scheduler.pb.h"
#include "core/batch/context.h"
#include "core/batch/round.h"
#include "core/cluster/claimed_room.h"
#include "core/cluster/claims.h"
#include "core/cluster/pods.h"
#include "core/cluster/waiters.h"
#include "core/ledger/ledger.h"

namespace berth {

// Takes a claim through its life: proposed, awaiting its victims, offered, and taken or dropped.
// Every pod of a claim has a waiter.
class ClaimKeeper {
 public:
  // All must outlive the keeper.
  ClaimKeeper(const Pods& pods, Ledger& ledger, Waiters& waiters, Claims& claims,
              const ClaimedRoom& room)
      : pods_(pods), ledger_(ledger), waiters_(waiters), claims_(claims), room_(room) {}

  // Offers the start, or proposes it if it needs a review.
  void Commit(Start start, absl::Time now, v1::WatchResponse& response);
  // Keeps the room until the next round, and tells nobody.
  void Defer(Start start);
  // Offers a member of a gang that has started the place that it has just given back.
  void OfferAgain(Placed place, absl::Time now);
  // Proposes that the gang's bound members go.
  void ProposeRelease(const Gang& gang, std::string_view reason, const Context& context,
                      v1::WatchResponse& response);

  // Returns whether the proposal is accepted.
  bool Review(const v1::ReviewRequest& request, absl::Time now);
  // Call before each round, with the waiters refreshed.
  void AdvanceAll(absl::Time now);

  // Call when a pod that may have an offer calls Wait.
  void RepeatOffer(Waiter& waiter, absl::Time now);
  // Call before the first member of `gang` takes its offer. Returns whether the claim is dropped,
  // as members or their room have gone since it was made.
  bool DropIfShort(const Claim& claim, const Gang& gang, absl::Time now);
  // Call when the pod is granted.
  void Take(const std::string& key);
  // Call when the pod will not come for its place.
  void GiveUp(const std::string& key);

 private:
  bool IsTerminating(const Pod& awaited) const;
  bool Stands(Claim& claim) const;
  bool Fits(const Claim& claim, bool only_as_planned) const;
  bool Advance(Claim& claim, const absl::flat_hash_set<std::string_view>& awaited_by_earlier,
               absl::Time now);

  const Pods& pods_;
  Ledger& ledger_;
  Waiters& waiters_;
  Claims& claims_;
  const ClaimedRoom& room_;
};

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_CLAIM_KEEPER_H_
