#ifndef BERTH_CORE_MODEL_DEVICE_H_
#define BERTH_CORE_MODEL_DEVICE_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "core/model/interned.h"
#include "core/model/resources.h"

namespace berth {

// All of a device's compute, or all of its memory.
inline constexpr int32_t kWholePercent = 100;

// The most memory that a device may have or be asked for, 16 TiB.
inline constexpr int32_t kMaxDeviceMemoryMib = 1 << 24;

inline constexpr int kMaxDevicesPerNode = 1024;
inline constexpr int32_t kMaxNumaNode = 1023;

// A part of one device, or all of it.
struct Share {
  int64_t memory_mib = 0;
  int32_t cores = 0;
  // Containers that run at once.
  int32_t slots = 0;

  Share& operator+=(const Share& other) {
    memory_mib += other.memory_mib;
    cores += other.cores;
    slots += other.slots;
    return *this;
  }
  Share& operator-=(const Share& other) {
    memory_mib -= other.memory_mib;
    cores -= other.cores;
    slots -= other.slots;
    return *this;
  }
  friend Share operator+(Share a, const Share& b) { return a += b; }
  friend Share operator-(Share a, const Share& b) { return a -= b; }

  void RaiseTo(const Share& other) {
    memory_mib = std::max(memory_mib, other.memory_mib);
    cores = std::max(cores, other.cores);
    slots = std::max(slots, other.slots);
  }

  bool operator==(const Share&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const Share& share) {
    return H::combine(std::move(state), share.memory_mib, share.cores, share.slots);
  }
};

// What interchangeable devices have in common.
struct DeviceKind {
  VendorId vendor = 0;
  std::string model;
  std::string mode;
  // The kubelet hands the card out whole and picks it itself, so its id and NUMA node are unknown.
  bool plain = false;
  Share capacity;

  // The part of a card that `share` takes, by whichever of memory and compute it takes more of.
  double FractionTaken(const Share& share) const {
    const auto part = [](double amount, double total) { return total > 0 ? amount / total : 0.0; };
    return std::min(1.0, std::max(part(share.memory_mib, capacity.memory_mib),
                                  part(share.cores, capacity.cores)));
  }

  bool operator==(const DeviceKind&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const DeviceKind& kind) {
    return H::combine(std::move(state), kind.vendor, kind.model, kind.mode, kind.plain,
                      kind.capacity);
  }
};

// Whether a device takes new pods.
enum class Service : uint8_t {
  kInService,
  kUnhealthy,
  kDisabled,
  kPartitioned,
  // The node advertises none of its vendor's devices, so their plugin is down.
  kUnadvertised,
  // A pod on the node may hold it, and no record says so.
  kUnaccounted,
};

// A device as its node reports it.
struct Device {
  std::string id;
  Interned<DeviceKind> kind;
  int32_t index = 0;
  int32_t numa = 0;
  Service service = Service::kInService;

  bool operator==(const Device&) const = default;
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_DEVICE_H_
