#ifndef BERTH_CORE_MODEL_SHARE_H_
#define BERTH_CORE_MODEL_SHARE_H_

#include <algorithm>
#include <cstdint>
#include <utility>

namespace berth {

// All of a device's compute, or all of its memory.
inline constexpr int32_t kWholePercent = 100;

// One bit for each slice. A slice is the smallest part of a device that is cut at fixed places,
// such as a MIG card.
using Slices = uint16_t;
inline constexpr int kMaxSlices = 12;

// One bit for each class of container that another container may refuse to share a device with.
using SharingClasses = uint16_t;
inline constexpr SharingClasses kAllClasses = 0xffff;
// A foreground container gets a device's compute before the background ones on it. The bits from
// `kFirstVendorClass` up mean nothing to the engine but that they differ.
inline constexpr SharingClasses kForeground = 1 << 0;
inline constexpr SharingClasses kBackground = 1 << 1;
inline constexpr SharingClasses kFirstVendorClass = 1 << 2;

// A part of one device, or all of it. `slices` and `classes` add and subtract as sets. So in what
// is free of a device, they are the unused slices and the classes that no resident belongs to.
struct Share {
  int64_t memory_mib = 0;
  int32_t cores = 0;
  // A slot lets one container run on the device.
  int32_t slots = 0;
  Slices slices = 0;
  SharingClasses classes = 0;

  Share& operator+=(const Share& other) {
    memory_mib += other.memory_mib;
    cores += other.cores;
    slots += other.slots;
    slices |= other.slices;
    classes |= other.classes;
    return *this;
  }
  Share& operator-=(const Share& other) {
    memory_mib -= other.memory_mib;
    cores -= other.cores;
    slots -= other.slots;
    slices &= ~other.slices;
    classes &= ~other.classes;
    return *this;
  }
  friend Share operator+(Share a, const Share& b) { return a += b; }
  friend Share operator-(Share a, const Share& b) { return a -= b; }

  void RaiseTo(const Share& other) {
    memory_mib = std::max(memory_mib, other.memory_mib);
    cores = std::max(cores, other.cores);
    slots = std::max(slots, other.slots);
    slices |= other.slices;
    classes |= other.classes;
  }

  bool operator==(const Share&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const Share& s) {
    return H::combine(std::move(state), s.memory_mib, s.cores, s.slots, s.slices, s.classes);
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
