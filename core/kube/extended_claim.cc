#include "core/kube/extended_claim.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/kube/claim_reader.h"
#include "core/kube/quantity.h"
#include "core/model/object_key.h"

namespace berth {
namespace {

struct Ask {
  const v1::Container* container;
  int32_t position;
  int64_t count;
};

std::vector<Ask> ListAsks(const v1::PodSpec& spec, const std::string& resource) {
  std::vector<Ask> asks;
  int32_t position = 0;
  for (const auto* list : {&spec.init_containers(), &spec.containers()}) {
    for (const v1::Container& container : *list) {
      const v1::ResourceRequirements& resources = container.resources();
      const auto& amounts =
          resources.limits().contains(resource) ? resources.limits() : resources.requests();
      const auto found = amounts.find(resource);
      const std::optional<Quantity> quantity =
          found == amounts.end() ? std::nullopt : ParseQuantity(found->second.value());
      if (quantity && quantity->amount > 0)
        asks.push_back({&container, position, std::min<int64_t>(quantity->amount, 1 << 16)});
      ++position;
    }
  }
  return asks;
}

std::string NameOf(const Ask& ask, const std::string& resource) {
  absl::flat_hash_set<std::string_view> before;
  const v1::ResourceRequirements& resources = ask.container->resources();
  for (const auto* list : {&resources.limits(), &resources.requests()}) {
    for (const auto& [name, amount] : *list) {
      if (name < resource) before.insert(name);
    }
  }
  return absl::StrCat("container-", ask.position, "-request-", before.size());
}

}  // namespace

void AddExtendedRequests(const v1::PodSpec& spec, const Pod& pod,
                         const Interned<Resource>& resource, const std::string& device_class,
                         Names& names, ClaimSpec& claim) {
  const DeviceRequest blank{.device_class = device_class,
                            .count = 0,
                            .count_key = ClassKey(device_class, "", names),
                            .resource = resource};
  const std::vector<Ask> asks = ListAsks(spec, resource->name);
  const auto is_init = [&](const Ask& ask) {
    return pod.containers[ask.position].role == ContainerRole::kInit;
  };
  // By the position of the container.
  absl::btree_map<int32_t, DeviceRequest> lasting;
  for (const Ask& ask : asks) {
    if (is_init(ask)) continue;
    DeviceRequest& request = lasting[ask.position] = blank;
    request.name = NameOf(ask, resource->name);
    request.count = static_cast<int32_t>(ask.count);
    request.containers = {ask.container->name()};
  }
  // An init container uses the devices of the containers after it. All share what more they need.
  DeviceRequest extra = blank;
  for (const Ask& ask : asks) {
    int64_t missing = is_init(ask) ? ask.count : 0;
    for (auto next = lasting.upper_bound(ask.position); missing > 0 && next != lasting.end();
         ++next) {
      next->second.containers.push_back(ask.container->name());
      missing -= next->second.count;
    }
    if (missing > 0) extra.containers.push_back(ask.container->name());
    if (missing <= extra.count) continue;
    extra.name = NameOf(ask, resource->name);
    extra.count = static_cast<int32_t>(missing);
  }
  if (extra.count > 0) claim.requests.push_back({std::move(extra)});
  for (auto& [position, request] : lasting) claim.requests.push_back({std::move(request)});
}

std::string ExtendedClaimKey(const v1::Pod& object, const Pod& pod) {
  constexpr size_t kLongestStem = 200;
  constexpr size_t kSuffixLength = 8;
  std::string name = object.status().extended_resource_claim_status().resource_claim_name();
  if (name.empty() || !pod.bound) {
    if (pod.uid.empty()) return "";
    std::string suffix = absl::AsciiStrToLower(pod.uid);
    std::erase_if(suffix, [](char c) { return !absl::ascii_isalnum(c); });
    suffix.erase(0, suffix.size() - std::min(suffix.size(), kSuffixLength));
    std::string_view stem = pod.name().substr(0, kLongestStem);
    if (stem.ends_with('.')) stem.remove_suffix(1);
    name = absl::StrCat(stem, "-extended-resources-", suffix);
  }
  return absl::StrCat(PrefixOfKey(pod.key), name);
}

}  // namespace berth
