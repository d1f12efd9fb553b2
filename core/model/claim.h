#ifndef BERTH_CORE_MODEL_CLAIM_H_
#define BERTH_CORE_MODEL_CLAIM_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/model/interned.h"
#include "core/model/request.h"
#include "core/model/resources.h"

namespace berth {

// Kubernetes' limit on the devices of one claim, and also on its requests and its constraints.
inline constexpr int kMaxClaimDevices = 32;

// DRA's capacities and counters are counted in thousandths.
inline constexpr int64_t kMillisPerUnit = 1000;
using NamedAmounts = std::vector<std::pair<std::string, int64_t>>;

// The nodes that meet any of the terms. Unset means all nodes.
using NodeTerms = std::optional<std::vector<AffinityTerm>>;

// Some devices of one class: a request, or one of its alternatives.
struct DeviceRequest {
  static constexpr int32_t kAll = 0;

  // As in a result: "request" or "request/alternative".
  std::string name;
  std::string device_class;
  // CEL expressions. In a pod's request, those of the class come first.
  std::vector<std::string> selectors;
  int32_t count = 1;
  bool admin_access = false;
  std::vector<Toleration> tolerations;
  NamedAmounts capacity;
  // A bit for each of the claim's constraints that applies to it.
  uint32_t constraints = 0;
  // The keys under which a queue is charged for each device, and for each capacity by its name.
  Interned<Resource> count_key;
  std::vector<std::pair<std::string, Interned<Resource>>> capacity_keys;
  // If not null, the request stands for limits on this resource, on the nodes where DRA serves it.
  Interned<Resource> resource;
  // The containers that have those limits.
  std::vector<std::string> containers;

  // What one device costs under those keys, if it gives these amounts.
  Resources ClassUse(const NamedAmounts& amounts) const {
    Resources use;
    use.Set(count_key, 1);
    for (const auto& [capacity_name, key] : capacity_keys) {
      const auto found =
          std::ranges::find(amounts, capacity_name, &NamedAmounts::value_type::first);
      if (found != amounts.end() && found->second > 0)
        use.Set(key, std::min((found->second - 1) / kMillisPerUnit + 1, kMaxPodAmount));
    }
    return use;
  }

  bool operator==(const DeviceRequest&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const DeviceRequest& r) {
    return H::combine(std::move(state), r.name, r.device_class, r.selectors, r.count, r.capacity,
                      r.constraints);
  }
};

// The devices of some requests must all have one value of an attribute, or all differ in it.
struct DeviceConstraint {
  std::string attribute;
  bool is_distinct = false;

  bool operator==(const DeviceConstraint&) const = default;
};

// What a ResourceClaim asks for.
struct ClaimSpec {
  // Each request's alternatives, the preferred first.
  std::vector<std::vector<DeviceRequest>> requests;
  std::vector<DeviceConstraint> constraints;
  // It serves a pod's extended resources, and is made only when the pod is bound.
  bool is_extended = false;
  // The pod's status names it already. That cannot be undone, and a kubelet would wait for it.
  bool is_named_in_status = false;

  // Null if no request or alternative has this name.
  const DeviceRequest* Find(std::string_view name) const {
    for (const std::vector<DeviceRequest>& alternatives : requests) {
      const auto found = std::ranges::find(alternatives, name, &DeviceRequest::name);
      if (found != alternatives.end()) return &*found;
    }
    return nullptr;
  }

  bool operator==(const ClaimSpec&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const ClaimSpec& spec) {
    return H::combine(std::move(state), spec.requests);
  }
};

// Calls `visit` with each request and each alternative of the pod's claims.
void ForEachRequest(const Request& request, auto visit) {
  for (const Interned<ClaimSpec>& spec : request.claims) {
    for (const std::vector<DeviceRequest>& alternatives : spec->requests)
      std::ranges::for_each(alternatives, visit);
  }
}

// Numbers the ways in which a pod's requests can pass over their first alternatives, from 0 for
// the preferred. If those are too many, all requests move down their lists together.
class FirstAlternatives {
 public:
  explicit FirstAlternatives(const Request& request, size_t combination = 0) {
    for (const Interned<ClaimSpec>& spec : request.claims) {
      for (const std::vector<DeviceRequest>& alternatives : spec->requests) {
        product_ = std::min(product_ * alternatives.size(), kMaxCombinations + 1);
        longest_ = std::max(longest_, alternatives.size());
      }
    }
    rest_ = std::min(combination, combinations() - 1);
  }

  // Call it before `Next`.
  size_t combinations() const { return product_ > kMaxCombinations ? longest_ : product_; }
  // The position of the first alternative to try, for the next request. It has `count` of them.
  size_t Next(size_t count) {
    if (product_ > kMaxCombinations) return std::min(rest_, count - 1);
    product_ /= count;
    return std::exchange(rest_, rest_ % product_) / product_;
  }

 private:
  static constexpr size_t kMaxCombinations = 32;

  size_t product_ = 1;
  size_t longest_ = 1;
  size_t rest_ = 0;
};

// One device that a claim has, or one share of it. It names the device, and so outlasts its slice.
struct DeviceResult {
  std::string request;
  // "driver/pool".
  std::string pool;
  std::string device;
  bool admin_access = false;
  bool is_share = false;
  // For a share, by name.
  NamedAmounts consumed;

  bool operator==(const DeviceResult&) const = default;
};

// The devices of one claim. Each pod that uses the claim refers to them, and they are counted once.
struct ClaimAllocation {
  // "namespace/name". Empty for a claim that a template would make, which no other pod can use.
  std::string key;
  std::vector<DeviceResult> results;
  NodeTerms nodes;
  // It was read from the claim's status, and not only planned or granted.
  bool is_recorded = false;
  // What it costs a queue under the keys of device classes.
  Resources class_use;

  // `request` is null if the claim has none of that name.
  void Add(DeviceResult result, const DeviceRequest* request) {
    if (request != nullptr && !result.admin_access)
      class_use += request->ClassUse(result.is_share ? result.consumed : request->capacity);
    results.push_back(std::move(result));
  }

  bool IsSameAs(const ClaimAllocation& other) const {
    return this == &other || (!key.empty() && key == other.key && results == other.results);
  }
};

// One pod's use of an allocated claim.
struct ClaimUse {
  std::shared_ptr<const ClaimAllocation> claim;
  // Its position among the pod's claims.
  int32_t position = 0;
  // Of the pods that share a claim, one pays for it in its queue. The ledger keeps this up to date.
  bool pays = true;
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_CLAIM_H_
