#include "core/model/pool.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/numeric/int128.h"
#include "absl/strings/strip.h"
#include "core/model/node_rules.h"

namespace berth {
namespace {

bool AnyIsServedByDra(const Request& request, const Node& node, auto is_meant) {
  return !request.claims.empty() &&
         std::ranges::any_of(request.claims.back()->requests, [&](const auto& alternatives) {
           const Resource* resource = alternatives.front().resource.get();
           return resource != nullptr && is_meant(*resource) && ServesByDra(node, *resource);
         });
}

}  // namespace

bool NodeScope::Includes(const Node& other) const {
  return node.empty() ? Meets(other, terms) : node == other.name;
}

std::optional<int64_t> DeviceCapacity::FindIn(const NamedAmounts& amounts) const {
  for (const auto& [key, amount] : amounts) {
    if (key == name || key == alias) return amount;
  }
  return std::nullopt;
}

std::optional<int64_t> DeviceCapacity::RoundUp(int64_t asked) const {
  if (!valid_values.empty()) {
    const auto least = std::ranges::lower_bound(valid_values, asked);
    return least == valid_values.end() ? std::nullopt : std::optional(*least);
  }
  if (asked <= min) return min;
  const int64_t padding = (step - (asked - min) % step) % step;
  return asked > max - padding ? std::nullopt : std::optional(asked + padding);
}

std::optional<CapacityAmounts> PoolDevice::AmountsFor(const DeviceRequest& request) const {
  CapacityAmounts amounts;
  if (!is_shared() && request.capacity.empty()) return amounts;
  size_t named = 0;
  for (const DeviceCapacity& capacity : capacities) {
    const std::optional<int64_t> asked = capacity.FindIn(request.capacity);
    named += asked ? 1 : 0;
    const std::optional<int64_t> amount = asked ? capacity.RoundUp(*asked) : capacity.by_default;
    if (!amount || *amount > capacity.value) return std::nullopt;
    if (is_shared()) amounts.push_back(*amount);
  }
  return named == request.capacity.size() ? std::optional(std::move(amounts)) : std::nullopt;
}

CapacityAmounts PoolDevice::AmountsOf(const DeviceResult& result) const {
  CapacityAmounts amounts;
  for (const DeviceCapacity& capacity : capacities)
    amounts.push_back(capacity.FindIn(result.consumed).value_or(0));
  return amounts;
}

Share PoolDevice::ShareOf(const CapacityAmounts& amounts) const {
  if (!is_shared()) return whole;
  const auto part = [&](int32_t position, int64_t all) -> int64_t {
    if (position == kNone || capacities[position].value == 0) return 0;
    const int64_t total = capacities[position].value;
    return static_cast<int64_t>(absl::int128(std::min(amounts[position], total)) * all / total);
  };
  return {part(memory, whole.memory_mib), static_cast<int32_t>(part(cores, whole.cores)), 1};
}

const v1::DeviceAttribute* FindAttribute(const v1::Device& device, std::string_view driver,
                                         std::string_view name) {
  const auto& attributes = device.attributes();
  auto found = attributes.find(name);
  if (found == attributes.end() && absl::ConsumePrefix(&name, driver) &&
      absl::ConsumePrefix(&name, "/"))
    found = attributes.find(name);
  const bool is_set =
      found != attributes.end() && found->second.value_case() != v1::DeviceAttribute::VALUE_NOT_SET;
  return is_set ? &found->second : nullptr;
}

void ForEachCardOf(const ClaimAllocation& claim, const Node& node,
                   absl::FunctionRef<void(int32_t, const Share&)> visit) {
  for (const DeviceResult& result : claim.results) {
    for (const PoolView& view : node.pools) {
      if (result.admin_access || view.pool->key != result.pool) continue;
      const PoolDevice* device = view.pool->Find(result.device);
      if (device == nullptr || device->card == PoolDevice::kNone) continue;
      if (const int32_t card = view.cards[device->card]; card != PoolDevice::kNone)
        visit(card, device->ShareOf(result));
    }
  }
}

bool ServesByDra(const Node& node, const Resource& resource) {
  return !node.pools.empty() && node.allocatable.Get(resource) == 0 &&
         !(resource.BelongsToVendor() && node.HasPluginCards(resource.vendor));
}

bool IsServedByDra(const Request& request, const Resource& resource, const Node& node) {
  // The webhook may have written a whole card's memory and cores beside its count.
  if (resource.BelongsToVendor()) return IsServedByDra(request, resource.vendor, node);
  return AnyIsServedByDra(request, node, [&](const Resource& other) { return other == resource; });
}

bool IsServedByDra(const Request& request, VendorId vendor, const Node& node) {
  return AnyIsServedByDra(request, node, [&](const Resource& resource) {
    return resource.BelongsToVendor() && resource.vendor == vendor;
  });
}

}  // namespace berth
