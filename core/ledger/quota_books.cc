#include "core/ledger/quota_books.h"

#include <algorithm>
#include <utility>

namespace berth {

CardTotal QuotaBooks::Used(std::string_view namespace_name, VendorId vendor) const {
  const auto found = used_.find(namespace_name);
  return found != used_.end() && vendor < found->second.size() ? found->second[vendor]
                                                               : CardTotal{};
}

Quota QuotaBooks::Left(std::string_view namespace_name) const {
  const auto found = limits_.find(namespace_name);
  if (found == limits_.end()) return {};
  Quota left = found->second;
  const auto used = used_.find(namespace_name);
  for (size_t vendor = 0; used != used_.end() && vendor < used->second.size(); ++vendor) {
    left[vendor].memory_mib -= used->second[vendor].memory_mib;
    left[vendor].cores -= used->second[vendor].cores;
  }
  return left;
}

void QuotaBooks::SetLimit(std::string_view namespace_name, Quota limit) {
  if (limit.empty()) {
    limits_.erase(namespace_name);
  } else {
    limits_[namespace_name] = std::move(limit);
  }
}

void QuotaBooks::Count(const Booking& booking, int sign) {
  if (std::ranges::all_of(booking.seats, &Seat::plain)) return;
  const Pod& pod = *booking.pod;
  const auto entry = used_.try_emplace(pod.namespace_name()).first;
  Quota& used = entry->second;
  for (const Seat& first : booking.seats) {
    const auto on_same_card = [&](const Seat& seat) {
      return seat.vendor == first.vendor && seat.device_id == first.device_id;
    };
    if (first.plain || &*std::ranges::find_if(booking.seats, on_same_card) != &first) continue;
    TwoSizes<Share> sizes;
    for (const Seat& seat : booking.seats) {
      if (!on_same_card(seat)) continue;
      const CardDemand* demand = pod.request->DemandOf(seat.container, seat.vendor);
      sizes.Add(seat.RoleIn(pod), demand == nullptr ? seat.share : demand->Billed(seat.share));
    }
    if (first.vendor >= used.size()) used.resize(first.vendor + 1);
    used[first.vendor].Add(pod.init_finished ? sizes.steady : sizes.launch, sign);
  }
  if (std::ranges::count(used, CardTotal{}) == std::ssize(used)) used_.erase(entry);
}

}  // namespace berth
