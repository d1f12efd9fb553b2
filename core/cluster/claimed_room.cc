#include "core/cluster/claimed_room.h"

#include <cstddef>
#include <string_view>
#include <utility>

#include "core/batch/as_planned.h"
#include "core/batch/queue_rules.h"
#include "core/fit/card_policy.h"
#include "core/fit/quota_rules.h"

namespace berth {

std::optional<Placed> ClaimedRoom::Fit(const std::shared_ptr<const Pod>& pod,
                                       const Placed& planned) const {
  std::optional<Placed> place = FitAsPlanned(pod, planned, settings_, ledger_);
  if (place && CheckQueue(*pod, &*place, objects_.queues(), ledger_)) return std::nullopt;
  return place;
}

bool ClaimedRoom::HasLimit(const Pod& pod) const {
  return objects_.queues().IsLimited(pod.batch.queue) || !BindingQuota(pod, ledger_).empty();
}

Opening ClaimedRoom::Open(const Claim& claim, const std::shared_ptr<const Pod>& pod,
                          Transaction& transaction) const {
  const Placed& planned = claim.places.at(pod->key);
  claims_.LiftOwn(*pod, transaction);
  claims_.LiftOverlays(planned.node, claim, transaction);
  Opening opening{Fit(pod, planned)};
  if (claim.is_pinned) opening.only_node = planned.node;
  if (opening.place || !HasLimit(*pod)) return opening;

  // A queue or a quota counts other claimants on top of their victims, wherever they are.
  const size_t before = transaction.size();
  claims_.LiftAllOverlays(claim, transaction);
  if (std::optional<Placed> place = Fit(pod, planned)) return {std::move(place), planned.node};
  transaction.RollBackTo(before);
  return opening;
}

}  // namespace berth
