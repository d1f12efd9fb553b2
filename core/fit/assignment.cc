#include "core/fit/assignment.h"

#include <utility>

namespace berth {

Booking MakeBooking(std::shared_ptr<const Pod> pod, const NodeBooks& books,
                    const Assignment& assignment) {
  Booking booking{.pod = std::move(pod)};
  booking.seats.reserve(assignment.picks.size());
  for (const auto& [demand, position, share] : assignment.picks) {
    const Device& device = books.node().devices[position];
    const DeviceKind& kind = *device.kind;
    booking.seats.push_back({demand->container, demand->vendor, device.id, share, kind.plain,
                             kind.instanced ? kind.profiles.Of(share)->name : ""});
  }
  return booking;
}

}  // namespace berth
