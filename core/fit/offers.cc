#include "core/fit/offers.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace berth {

void Offers::Reset(const NodeInfo& info, Narrow narrow) {
  offers_.clear();
  faulty_pool_ = nullptr;
  int32_t counters = 0;
  for (size_t i = 0; i < info.node().pools.size(); ++i) {
    const auto& [pool, reached, cards] = info.node().pools[i];
    if (!pool->fault.empty()) {
      faulty_pool_ = pool.get();
      continue;
    }
    const PoolUse& use = info.pool_use(i);
    const absl::Span<const int32_t> devices =
        pool->is_wide ? narrow(info.node().pools[i], use) : reached;
    if (devices.empty()) continue;
    for (const int32_t position : devices) {
      const PoolDevice& device = pool->devices[position];
      const int32_t card = device.card == PoolDevice::kNone ? device.card : cards[device.card];
      offers_.push_back({&use, &device, card, counters, use.device(position)});
    }
    counters += static_cast<int32_t>(pool->counters.size());
  }
  picked_.assign(counters, 0);
}

bool Offers::HasRoom(const Option& option) const {
  const Offer& offer = offers_[option.offer];
  const PoolDevice& device = *offer.device;
  const bool is_used = offer.taken.any() || offer.picked.any();
  if (is_used && (!device.is_shared() || offer.taken.wholes > 0)) return false;
  int32_t counter = device.first_capacity;
  for (const int64_t amount : option.amounts) {
    if (amount > Free(offer, counter++)) return false;
  }
  // A shared device pays for its counters with its first share.
  return is_used || std::ranges::all_of(device.counters, [&](const auto& drawn) {
           return drawn.second <= Free(offer, drawn.first);
         });
}

void Offers::Pick(const Option& option, int sign) {
  Offer& offer = offers_[option.offer];
  const PoolDevice& device = *offer.device;
  const bool was_picked = offer.picked.any();
  (device.is_shared() ? offer.picked.shares : offer.picked.wholes) += sign;
  int32_t counter = offer.first_counter + device.first_capacity;
  for (const int64_t amount : option.amounts) picked_[counter++] += sign * amount;
  if (offer.taken.any() || offer.picked.any() == was_picked) return;
  for (const auto& [shared, amount] : device.counters)
    picked_[offer.first_counter + shared] += sign * amount;
}

}  // namespace berth
