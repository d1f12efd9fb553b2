#include "core/ledger/pool_use.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/numeric/int128.h"
#include "absl/types/span.h"

namespace berth {

PoolUse::PoolUse(std::string key, std::shared_ptr<const Pool> pool)
    : key_(std::move(key)), pool_(std::move(pool)) {
  if (pool_ == nullptr) return;
  devices_.resize(pool_->devices.size());
  free_.assign(pool_->counters.begin(), pool_->counters.end());
}

PoolUse PoolUse::On(std::shared_ptr<const Pool> pool) const {
  PoolUse use(key_, std::move(pool));
  use.holders_ = holders_;
  for (const Holder& holder : holders_) use.Charge(*holder.claim, 1);
  return use;
}

bool PoolUse::IsOverbooked(const PoolDevice& device) const {
  const DeviceUse& use = devices_[&device - pool_->devices.data()];
  const auto capacities =
      absl::MakeSpan(free_).subspan(device.first_capacity, device.capacities.size());
  return (use.wholes > 0 && use.wholes + use.shares > 1) ||
         std::ranges::any_of(capacities, [](absl::int128 left) { return left < 0; }) ||
         std::ranges::any_of(device.counters, [&](const auto& c) { return free_[c.first] < 0; });
}

void PoolUse::Count(const std::shared_ptr<const ClaimAllocation>& claim, AllocationKind kind,
                    int sign) {
  auto holder = std::ranges::find_if(
      holders_, [&](const Holder& other) { return other.claim->IsSameAs(*claim); });
  if (holder == holders_.end()) {
    holder = holders_.insert(holder, {claim});
    Charge(*claim, 1);
  }
  (kind == AllocationKind::kAssigned ? holder->assigned : holder->reserved) += sign;
  if (holder->assigned != 0 || holder->reserved != 0) return;
  Charge(*claim, -1);
  holders_.erase(holder);
}

void PoolUse::Charge(const ClaimAllocation& claim, int sign) {
  for (const DeviceResult& result : claim.results) {
    if (pool_ == nullptr || result.admin_access || result.pool != key_) continue;
    const PoolDevice* device = pool_->Find(result.device);
    if (device == nullptr) continue;
    DeviceUse& use = devices_[device - pool_->devices.data()];
    const bool was_used = use.any();
    (result.is_share ? use.shares : use.wholes) += sign;
    if (use.any() != was_used) {
      for (const auto& [counter, amount] : device->counters) free_[counter] -= sign * amount;
    }
    int32_t counter = device->first_capacity;
    for (const int64_t amount : device->AmountsOf(result)) free_[counter++] -= sign * amount;
  }
}

absl::InlinedVector<std::string_view, 2> PoolsOf(const ClaimAllocation& claim) {
  absl::InlinedVector<std::string_view, 2> keys;
  for (const DeviceResult& result : claim.results) {
    if (!result.admin_access && std::ranges::count(keys, result.pool) == 0)
      keys.push_back(result.pool);
  }
  return keys;
}

}  // namespace berth
