#include "core/cluster/claimed_room.h"

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>

#include "core/batch/round.h"
#include "core/fit/card_policy.h"
#include "core/fit/fitter.h"
#include "core/fit/node_rules.h"
#include "core/fit/quota_rules.h"

namespace berth {
namespace {

bool HasSeat(const Booking& booking, int32_t container, std::string_view device_id) {
  return std::ranges::any_of(booking.seats, [&](const Seat& seat) {
    return seat.container == container && seat.device_id == device_id;
  });
}

// Another card may look better now only because its room is being cleared for somebody else.
class AsPlanned final : public CardPolicy {
 public:
  explicit AsPlanned(const Booking& planned) : planned_(planned) {}

  void Rank(const NodeBooks& books, const CardDemand& demand,
            absl::Span<Candidate> candidates) const override {
    for (Candidate& candidate : candidates) {
      candidate.rank =
          HasSeat(planned_, demand.container, books.node().devices[candidate.device].id) ? 1 : 0;
    }
  }

 private:
  const Booking& planned_;
};

}  // namespace

bool KeepsToPlan(const Booking& booking, const Booking& planned) {
  return std::ranges::all_of(booking.seats, [&](const Seat& seat) {
    return seat.plain || HasSeat(planned, seat.container, seat.device_id);
  });
}

std::optional<Placed> ClaimedRoom::Fit(const std::shared_ptr<const Pod>& pod,
                                       const Placed& planned) const {
  const NodeBooks& books = ledger_.books(planned.node);
  if (!NodeAdmits(*pod->request, books, nullptr)) return std::nullopt;
  const Quota quota_left = BindingQuota(*pod, ledger_);
  const AsPlanned policy(planned.booking);
  Fitter fitter(settings_, *pod, quota_left, policy);
  const Assignment* assignment = fitter.Fit(books, nullptr);
  if (assignment == nullptr) return std::nullopt;
  Placed place{planned.node, MakeBooking(pod, books, *assignment)};
  if (CheckQueue(*pod, &place, objects_.queues(), ledger_)) return std::nullopt;
  return place;
}

bool ClaimedRoom::HasLimit(const Pod& pod) const {
  return objects_.queues().IsLimited(pod.batch.queue) || !BindingQuota(pod, ledger_).empty();
}

Opening ClaimedRoom::Open(const Claim& claim, const std::shared_ptr<const Pod>& pod,
                          Trial& trial) const {
  const Placed& planned = claim.places.at(pod->key);
  claims_.LiftOwn(*pod, trial);
  claims_.LiftOverlays(planned.node, claim, trial);
  Opening opening{Fit(pod, planned)};
  if (claim.is_pinned) opening.only_node = planned.node;
  if (opening.place || !HasLimit(*pod)) return opening;

  // A queue or a quota counts other claimants on top of their victims, wherever they are.
  const size_t before = trial.size();
  claims_.LiftAllOverlays(claim, trial);
  if (std::optional<Placed> place = Fit(pod, planned)) return {std::move(place), planned.node};
  trial.RollBackTo(before);
  return opening;
}

}  // namespace berth
