#include "core/kube/claim_reader.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/kube/node_constraints.h"
#include "core/kube/quantity.h"
#include "core/kube/timestamp.h"

namespace berth {
namespace {

template <typename T>
using List = google::protobuf::RepeatedPtrField<T>;

// Kubernetes' own limits.
constexpr size_t kMaxExpressionBytes = 10 << 10;
constexpr int kMaxSelectors = 32;
constexpr int kMaxAlternatives = 8;

// Returns how many of the entries to read.
int AtMost(int limit, int size, std::string_view path, Faults& faults) {
  if (size > limit) faults.Add(path, absl::StrCat("has over ", limit, " entries; remove some"));
  return std::min(size, limit);
}

std::vector<std::string> ReadSelectors(const List<v1::DeviceSelector>& objects,
                                       const std::string& path, Faults& faults) {
  std::vector<std::string> expressions;
  const int count = AtMost(kMaxSelectors, objects.size(), path, faults);
  for (int i = 0; i < count; ++i) {
    const std::string& expression = objects[i].cel().expression();
    if (expression.empty() || expression.size() > kMaxExpressionBytes) {
      faults.Add(absl::StrCat(path, "[", i, "].cel.expression"),
                 "is missing or over 10 KiB; write a shorter test in CEL");
    } else {
      expressions.push_back(expression);
    }
  }
  return expressions;
}

NamedAmounts ReadAmounts(const ResourceList& list, const std::string& path, Faults& faults) {
  NamedAmounts amounts;
  amounts.reserve(list.size());
  for (const auto& [name, text] : list) amounts.emplace_back(name, 0);
  std::ranges::sort(amounts);
  for (auto& entry : amounts) {
    const auto field = [&] { return absl::StrCat(path, "[", entry.first, "]"); };
    entry.second = ReadMillis(list.at(entry.first).value(), field, faults);
  }
  return amounts;
}

int32_t ReadCount(const auto& object, const std::string& path, Faults& faults) {
  const std::string& mode = object.allocation_mode();
  if (mode == "All") return DeviceRequest::kAll;
  if (!mode.empty() && mode != "ExactCount")
    faults.Add(path + ".allocationMode", Quoted(mode) + " is unknown; write ExactCount or All");
  if (object.count() < 0) faults.Add(path + ".count", "is negative; write 1 or more");
  return static_cast<int32_t>(std::clamp<int64_t>(object.count(), 1, kMaxClaimDevices + 1));
}

// `object` is an ExactDeviceRequest or a DeviceSubRequest.
DeviceRequest ReadRequest(const std::string& name, const auto& object, const std::string& path,
                          Names& names, Faults& faults) {
  DeviceRequest request{
      .name = name,
      .device_class = object.device_class_name(),
      .selectors = ReadSelectors(object.selectors(), path + ".selectors", faults),
      .count = ReadCount(object, path, faults),
      .capacity = ReadAmounts(object.capacity().requests(), path + ".capacity.requests", faults),
      .count_key = ClassKey(object.device_class_name(), "", names)};
  if (request.device_class.empty())
    faults.Add(path + ".deviceClassName", "is missing; name a DeviceClass");
  if (!object.derived_attributes().empty())
    faults.Add(path + ".derivedAttributes", "is not supported; remove it");
  for (int i = 0; i < object.tolerations_size(); ++i) {
    const auto field = [&] { return absl::StrCat(path, ".tolerations[", i, "]"); };
    request.tolerations.push_back(ReadToleration(object.tolerations(i), field, faults));
  }
  for (const auto& [capacity, amount] : request.capacity) AddCapacityKey(capacity, names, request);
  return request;
}

std::vector<DeviceRequest> ReadAlternatives(const v1::DeviceRequest& object,
                                            const std::string& path, Names& names, Faults& faults) {
  std::vector<DeviceRequest> alternatives;
  if (object.name().empty()) faults.Add(path + ".name", "is missing; name the request");
  if (object.has_exactly() == !object.first_available().empty()) {
    faults.Add(path, "needs either exactly or firstAvailable; write one of them");
    return alternatives;
  }
  if (object.has_exactly()) {
    alternatives.push_back(
        ReadRequest(object.name(), object.exactly(), path + ".exactly", names, faults));
    alternatives.back().admin_access = object.exactly().admin_access();
  }
  const std::string list = path + ".firstAvailable";
  const int count = AtMost(kMaxAlternatives, object.first_available_size(), list, faults);
  for (int i = 0; i < count; ++i) {
    const v1::DeviceSubRequest& alternative = object.first_available(i);
    alternatives.push_back(ReadRequest(absl::StrCat(object.name(), "/", alternative.name()),
                                       alternative, absl::StrCat(list, "[", i, "]"), names,
                                       faults));
  }
  return alternatives;
}

void AddConstraint(const v1::DeviceConstraint& object, const std::string& path, Faults& faults,
                   ClaimSpec& spec) {
  const bool is_distinct = object.match_attribute().empty();
  const std::string& attribute =
      is_distinct ? object.distinct_attribute() : object.match_attribute();
  if (is_distinct == object.distinct_attribute().empty() || !absl::StrContains(attribute, '/')) {
    faults.Add(path, "needs either matchAttribute or distinctAttribute; write one, as DOMAIN/NAME");
  }
  absl::flat_hash_set<std::string_view> unmet(object.requests().begin(), object.requests().end());
  for (std::vector<DeviceRequest>& alternatives : spec.requests) {
    for (DeviceRequest& request : alternatives) {
      const std::string_view parent =
          std::string_view(request.name).substr(0, request.name.find('/'));
      const auto names_it = [&](const std::string& name) {
        return name == request.name || name == parent;
      };
      if (object.requests().empty() || std::ranges::any_of(object.requests(), names_it))
        request.constraints |= 1U << spec.constraints.size();
      unmet.erase(request.name);
      unmet.erase(parent);
    }
  }
  if (!unmet.empty()) {
    faults.Add(path + ".requests",
               Quoted(std::ranges::min(unmet)) + " is no request of the claim; name one that is");
  }
  spec.constraints.push_back({attribute, is_distinct});
}

ResourceClaim ReadSpec(const v1::DeviceClaim& object, const std::string& path, Names& names,
                       Faults& faults) {
  ClaimSpec spec;
  int32_t devices = 0;
  const int requests = AtMost(kMaxClaimDevices, object.requests_size(), path + ".requests", faults);
  for (int i = 0; i < requests; ++i) {
    std::vector<DeviceRequest> alternatives = ReadAlternatives(
        object.requests(i), absl::StrCat(path, ".requests[", i, "]"), names, faults);
    if (alternatives.empty()) continue;
    if (spec.Find(alternatives.front().name) != nullptr)
      faults.Add(absl::StrCat(path, ".requests[", i, "].name"), "is used twice; rename one");
    devices += std::ranges::min_element(alternatives, {}, &DeviceRequest::count)->count;
    spec.requests.push_back(std::move(alternatives));
  }
  if (devices > kMaxClaimDevices) {
    faults.Add(path + ".requests", absl::StrCat("ask for over ", kMaxClaimDevices,
                                                " devices; split them among several claims"));
  }
  const int constraints =
      AtMost(kMaxClaimDevices, object.constraints_size(), path + ".constraints", faults);
  for (int i = 0; i < constraints; ++i)
    AddConstraint(object.constraints(i), absl::StrCat(path, ".constraints[", i, "]"), faults, spec);
  return {names.claim_specs.Intern(std::move(spec)), faults.Describe("cannot be used")};
}

}  // namespace

int64_t ReadMillis(std::string_view text, FieldPath path, Faults& faults) {
  const std::optional<Quantity> quantity = ParseQuantity(text, 3);
  if (quantity && quantity->amount < std::numeric_limits<int64_t>::max()) return quantity->amount;
  faults.Add(path(),
             Quoted(text) + " is not a quantity from 0 to 8Pi; write one such as 30 or 4Gi");
  return 0;
}

DeviceClass ReadDeviceClass(const v1::DeviceClass& object, Faults& faults) {
  return {ReadSelectors(object.spec().selectors(), "spec.selectors", faults),
          object.spec().extended_resource_name(), ToTime(object.metadata().creation_timestamp()),
          faults.Describe("cannot be used")};
}

ResourceClaim ReadResourceClaim(const std::string& key, const v1::ResourceClaim& object,
                                Names& names, Faults& faults) {
  ResourceClaim claim = ReadSpec(object.spec().devices(), "spec.devices", names, faults);
  if (object.metadata().has_deletion_timestamp()) claim.why_unusable = "is being deleted";
  for (const v1::OwnerReference& owner : object.metadata().owner_references()) {
    if (owner.controller()) claim.owner_uid = owner.uid();
  }
  for (const v1::ResourceClaimConsumerReference& consumer : object.status().reserved_for())
    claim.consumers.push_back(consumer.uid());
  if (object.status().has_allocation()) {
    ClaimAllocation allocation =
        ReadAllocation(key, object.status().allocation(), *claim.spec, names, faults);
    allocation.is_recorded = true;
    claim.allocation = std::make_shared<ClaimAllocation>(std::move(allocation));
  }
  return claim;
}

ResourceClaim ReadClaimTemplate(const v1::ResourceClaimTemplate& object, Names& names,
                                Faults& faults) {
  return ReadSpec(object.spec().spec().devices(), "spec.spec.devices", names, faults);
}

ClaimAllocation ReadAllocation(const std::string& key, const v1::AllocationResult& object,
                               const ClaimSpec& spec, Names& names, Faults& faults) {
  ClaimAllocation allocation{.key = key};
  if (object.has_node_selector()) {
    allocation.nodes = ReadNodeSelector(object.node_selector(),
                                        "status.allocation.nodeSelector.nodeSelectorTerms", faults);
  }
  for (const v1::DeviceRequestAllocationResult& entry : object.devices().results()) {
    const int faults_before = faults.count();
    DeviceResult result{entry.request(), absl::StrCat(entry.driver(), "/", entry.pool()),
                        entry.device(), entry.admin_access()};
    result.consumed = ReadAmounts(entry.consumed_capacity(),
                                  "status.allocation.devices.results.consumedCapacity", faults);
    result.is_share = entry.has_share_id() && faults.count() == faults_before;
    std::optional<DeviceRequest> request;
    if (const DeviceRequest* found = spec.Find(result.request)) {
      request = *found;
      for (const auto& [name, amount] : result.consumed) AddCapacityKey(name, names, *request);
    }
    allocation.Add(std::move(result), request ? &*request : nullptr);
  }
  return allocation;
}

Interned<Resource> ClassKey(std::string_view device_class, std::string_view capacity,
                            Names& names) {
  // A resource's name has room for one slash.
  capacity.remove_prefix(capacity.rfind('/') + 1);
  return names.ResourceNamed(
      absl::StrCat(capacity, capacity.empty() ? "" : ".", "deviceclass/", device_class));
}

void AddCapacityKey(const std::string& capacity, Names& names, DeviceRequest& request) {
  auto& keys = request.capacity_keys;
  const auto place = std::ranges::lower_bound(
      keys, capacity, {}, [](const auto& entry) -> const std::string& { return entry.first; });
  if (place == keys.end() || place->first != capacity)
    keys.emplace(place, capacity, ClassKey(request.device_class, capacity, names));
}

}  // namespace berth
