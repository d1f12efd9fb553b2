#include "core/batch/as_planned.h"

#include <algorithm>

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

std::optional<Placed> FitAsPlanned(const std::shared_ptr<const Pod>& pod, const Placed& planned,
                                   const Settings& settings, const Ledger& ledger) {
  const NodeBooks& books = ledger.books(planned.node);
  if (!NodeAdmits(*pod->request, books, nullptr)) return std::nullopt;
  const Quota quota_left = BindingQuota(*pod, ledger);
  const AsPlanned policy(planned.booking);
  Fitter fitter(settings, *pod, quota_left, policy);
  const Assignment* assignment = fitter.Fit(books, nullptr);
  if (assignment == nullptr) return std::nullopt;
  return Placed{planned.node, MakeBooking(pod, books, *assignment)};
}

}  // namespace berth
