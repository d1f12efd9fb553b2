#ifndef BERTH_CORE_MODEL_SHARE_H_
#define BERTH_CORE_MODEL_SHARE_H_

#include <algorithm>
#include <cstdint>
#include <utility>

namespace berth {

// All of a device's compute, or all of its memory.
inline constexpr int32_t kWholePercent = 100;

// One bit for each slice of a device that is cut at fixed places.
using Slices = uint16_t;
inline constexpr int kMaxSlices = 12;

// One bit for each sort of tenant that another may refuse to join. A vendor gives them meaning.
using Tenants = uint16_t;
inline constexpr Tenants kAllTenants = 0xffff;

// A part of one device, or all of it. Its bits add and subtract as sets, so what is free of a
// device has the slices that nobody holds, and the tenants that are not there.
struct Share {
  int64_t memory_mib = 0;
  int32_t cores = 0;
  // Containers that run at once.
  int32_t slots = 0;
  Slices slices = 0;
  Tenants tenants = 0;

  Share& operator+=(const Share& other) {
    memory_mib += other.memory_mib;
    cores += other.cores;
    slots += other.slots;
    slices |= other.slices;
    tenants |= other.tenants;
    return *this;
  }
  Share& operator-=(const Share& other) {
    memory_mib -= other.memory_mib;
    cores -= other.cores;
    slots -= other.slots;
    slices &= ~other.slices;
    tenants &= ~other.tenants;
    return *this;
  }
  friend Share operator+(Share a, const Share& b) { return a += b; }
  friend Share operator-(Share a, const Share& b) { return a -= b; }

  void RaiseTo(const Share& other) {
    memory_mib = std::max(memory_mib, other.memory_mib);
    cores = std::max(cores, other.cores);
    slots = std::max(slots, other.slots);
    slices |= other.slices;
    tenants |= other.tenants;
  }

  bool operator==(const Share&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const Share& s) {
    return H::combine(std::move(state), s.memory_mib, s.cores, s.slots, s.slices, s.tenants);
  }
};

// Whether every bit of `part` is in `whole`.
template <typename Bits>
bool Includes(Bits whole, Bits part) {
  return (part & ~whole) == 0;
}

inline Slices SliceRange(int start, int size) { return ((1U << size) - 1) << start; }

}  // namespace berth

#endif  // BERTH_CORE_MODEL_SHARE_H_
