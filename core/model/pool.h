#ifndef BERTH_CORE_MODEL_POOL_H_
#define BERTH_CORE_MODEL_POOL_H_

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "berth/v1/dra.pb.h"
#include "core/model/claim.h"
#include "core/model/device.h"
#include "core/model/node.h"
#include "core/model/share.h"

namespace berth {

// The nodes that can use a DRA device or slice: the one named, or else those that meet the terms.
struct NodeScope {
  std::string node;
  NodeTerms terms;

  bool Includes(const Node& other) const;
};

// An amount that a device has, and the rule by which shares take of it.
struct DeviceCapacity {
  // As the slice spells it, and the same with or without the driver's domain.
  std::string name;
  std::string alias;
  int64_t value = 0;
  // What a share takes if it names no amount.
  int64_t by_default = 0;
  // In rising order. If there are none, the range applies.
  std::vector<int64_t> valid_values;
  int64_t min = 0;
  int64_t max = std::numeric_limits<int64_t>::max();
  int64_t step = 1;

  // Its entry in `amounts`, under either name.
  std::optional<int64_t> FindIn(const NamedAmounts& amounts) const;
  // What a request for `asked` takes. Nothing if the policy allows no such amount.
  std::optional<int64_t> RoundUp(int64_t asked) const;
};

// One amount for each capacity of a device.
using CapacityAmounts = absl::InlinedVector<int64_t, 2>;

// A device of a DRA driver. It is a card, a part of one, or something else such as a NIC.
struct PoolDevice {
  static constexpr int32_t kNone = -1;

  // It lasts as long as the pool.
  const v1::Device* object = nullptr;
  // Its place in `Verdicts`. It keeps that for as long as it does not change.
  int32_t id = 0;
  std::shared_ptr<const NodeScope> scope;
  // Those that refuse requests, from its slice and from DeviceTaintRules.
  std::vector<Taint> taints;
  // By name. They are the pool's counters from `first_capacity` on.
  std::vector<DeviceCapacity> capacities;
  int32_t first_capacity = 0;
  // What it takes of the pool's shared counters while any claim has it.
  std::vector<std::pair<int32_t, int64_t>> counters;
  // Its position in the pool's cards, and what all of the device is of that card.
  int32_t card = kNone;
  Share whole;
  // The positions of the capacities that are the card's memory and compute.
  int32_t memory = kNone;
  int32_t cores = kNone;
  // Devices with one hash are alike in all that a pod's `cards` say of them.
  size_t type_hash = 0;

  const std::string& name() const { return object->name(); }
  bool is_shared() const { return object->allow_multiple_allocations(); }

  // What `request` would take of each capacity. Nothing if the device is too small for it.
  std::optional<CapacityAmounts> AmountsFor(const DeviceRequest& request) const;
  // What a recorded share takes of each.
  CapacityAmounts AmountsOf(const DeviceResult& result) const;
  // The part of its card that a share of these amounts is.
  Share ShareOf(const CapacityAmounts& amounts) const;
  Share ShareOf(const DeviceResult& result) const {
    return result.is_share ? ShareOf(AmountsOf(result)) : whole;
  }
};

// The devices that a driver publishes under one name, from the slices of the latest generation.
struct Pool {
  // One GPU. Its devices are the ways to have it: whole, in shares, or cut into partitions.
  struct Card {
    std::string node;
    Device device;
    int32_t device_count = 0;
  };

  // "driver/name".
  std::string key;
  std::string driver;
  // If not empty, why it gives no devices.
  std::string fault;
  std::vector<std::shared_ptr<const v1::ResourceSlice>> slices;
  // Those of its slices and devices.
  std::vector<std::shared_ptr<const NodeScope>> scopes;
  // More than one node may reach it.
  bool is_wide = false;
  bool has_binding_conditions = false;
  // By slice, and then as listed.
  std::vector<PoolDevice> devices;
  absl::flat_hash_map<std::string_view, int32_t> positions;
  // The totals of its shared counters and of its devices' capacities.
  std::vector<int64_t> counters;
  std::vector<Card> cards;

  // Null if it has no such device.
  const PoolDevice* Find(std::string_view name) const {
    const auto found = positions.find(name);
    return found == positions.end() ? nullptr : &devices[found->second];
  }
};

// The attribute under its name with or without the driver's domain. Null if there is none.
const v1::DeviceAttribute* FindAttribute(const v1::Device& device, std::string_view driver,
                                         std::string_view name);

// Calls `visit` with the position on `node` of each card that the claim has a part of, and that
// part.
void ForEachCardOf(const ClaimAllocation& claim, const Node& node,
                   absl::FunctionRef<void(int32_t, const Share&)> visit);

// Whether limits on the extended resource get DRA devices on this node, if a class offers it.
bool ServesByDra(const Node& node, const Resource& resource);
// Whether that is so for the pod's limits on the resource, or on the vendor's cards.
bool IsServedByDra(const Request& request, const Resource& resource, const Node& node);
bool IsServedByDra(const Request& request, VendorId vendor, const Node& node);

}  // namespace berth

#endif  // BERTH_CORE_MODEL_POOL_H_
