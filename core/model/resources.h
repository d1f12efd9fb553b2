#ifndef BERTH_CORE_MODEL_RESOURCES_H_
#define BERTH_CORE_MODEL_RESOURCES_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "core/model/interned.h"

namespace berth {

// A vendor's position in the settings.
using VendorId = uint8_t;

inline constexpr std::string_view kCpu = "cpu";
inline constexpr std::string_view kMemory = "memory";
inline constexpr std::string_view kPods = "pods";

// The most of one resource that a pod may ask for, 1 PiB. It leaves sums far from overflow.
inline constexpr int64_t kMaxPodAmount = int64_t{1} << 50;

// The `pods` of a node that states no limit.
inline constexpr int64_t kUnlimited = int64_t{1} << 62;

// A resource name, and what it means to the engine.
struct Resource {
  enum class Role : uint8_t {
    kCpu,
    kMemory,
    kPods,
    kExtended,
    // Only queues count these two: the cards of one model, and of those that a queue's key names.
    kModel,
    kModelKey,
    // The rest belong to `vendor`. Like the kubelet, the engine checks them against a node's
    // allocatable only where the node advertises them.
    kDeviceCount,
    kDeviceMemory,
    kDeviceCores,
    kDeviceOther,
  };

  std::string name;
  Role role = Role::kExtended;
  VendorId vendor = 0;
  // For device memory.
  int32_t mib_per_unit = 1;
  bool may_be_bytes = false;
  // For a model or a model key, as from `ModelWords`.
  std::string words;

  // A limit on this resource, with device memory in MiB.
  int64_t LimitOf(int64_t written) const {
    if (may_be_bytes && written >= 1 << 20) return written >> 20;
    return std::min(written, kUnlimited / mib_per_unit) * mib_per_unit;
  }

  bool BelongsToVendor() const { return role >= Role::kDeviceCount; }
  bool IsOfModels() const { return role == Role::kModel || role == Role::kModelKey; }
  bool IsOfCards() const { return BelongsToVendor() || IsOfModels(); }
  // A queue counts these in thousandths.
  bool CountsCards() const { return role == Role::kDeviceCount || IsOfModels(); }
  // Whether this is the model, or a key that names it.
  bool Covers(const Resource& model) const {
    return this == &model || (role == Role::kModelKey && model.role == Role::kModel &&
                              model.words.find(words) != std::string::npos);
  }

  bool operator==(const Resource& other) const { return name == other.name && role == other.role; }

  template <typename H>
  friend H AbslHashValue(H state, const Resource& resource) {
    return H::combine(std::move(state), resource.name);
  }
};

// Exact amounts of resources: millicores, bytes, or whole units.
class Resources {
 public:
  using Entry = std::pair<Interned<Resource>, int64_t>;

  int64_t cpu_millis = 0;
  int64_t memory_bytes = 0;
  int64_t pods = 0;

  // The other resources, by name.
  absl::Span<const Entry> others() const { return others_; }

  // Nothing for a resource with no entry, which differs from a node advertising none.
  std::optional<int64_t> Find(const Resource& resource) const {
    switch (resource.role) {
      case Resource::Role::kCpu:
        return cpu_millis;
      case Resource::Role::kMemory:
        return memory_bytes;
      case Resource::Role::kPods:
        return pods;
      default:
        for (const auto& [known, amount] : others_) {
          if (known.get() == &resource) return amount;
        }
        return std::nullopt;
    }
  }
  int64_t Get(const Resource& resource) const { return Find(resource).value_or(0); }

  void Set(const Interned<Resource>& resource, int64_t amount);

  // These keep no entry that comes to zero, so that equal amounts compare equal.
  Resources& operator+=(const Resources& other);
  Resources& operator-=(const Resources& other);
  void RaiseTo(const Resources& other);

  bool operator==(const Resources&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const Resources& r) {
    return H::combine(std::move(state), r.cpu_millis, r.memory_bytes, r.pods, r.others_);
  }

 private:
  using Entries = absl::InlinedVector<Entry, 2>;

  Entries::iterator FindOrAdd(const Interned<Resource>& resource);

  template <typename Operation>
  void Combine(const Resources& other, Operation operation);

  Entries others_;
};

// As Kubernetes means it: the name has a domain, and that is not Kubernetes' own.
bool IsExtendedResource(std::string_view name);
bool CountsBytes(std::string_view resource);

// An amount as a manifest would give it: "500m", "4Gi", "3".
std::string FormatAmount(std::string_view resource, int64_t amount);

}  // namespace berth

#endif  // BERTH_CORE_MODEL_RESOURCES_H_
