#include "core/fit/assignment.h"

#include <utility>

namespace berth {

Booking MakeBooking(std::shared_ptr<const Pod> pod, const NodeBooks& books,
                    const Assignment& assignment) {
  Booking booking{.pod = std::move(pod)};
  booking.seats.reserve(assignment.picks.size());
  for (const auto& [demand, position, share] : assignment.picks) {
    const Device& device = books.node().devices[position];
    booking.seats.push_back(
        {demand->container, demand->vendor, device.id, share, device.kind->plain});
  }
  return booking;
}

}  // namespace berth
