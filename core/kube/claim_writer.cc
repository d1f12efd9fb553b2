#include "core/kube/claim_writer.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/kube/node_constraints.h"
#include "core/model/object_key.h"
#include "core/model/pool.h"

namespace berth {
namespace {

void DescribeResult(const DeviceResult& result, const Node& node,
                    v1::DeviceRequestAllocationResult& out) {
  out.set_request(result.request);
  out.set_driver(NamespaceOfKey(result.pool));
  out.set_pool(NameOfKey(result.pool));
  out.set_device(result.device);
  out.set_admin_access(result.admin_access);
  if (result.is_share) out.set_share_id("");
  for (const auto& [name, millis] : result.consumed)
    (*out.mutable_consumed_capacity())[name].set_value(FormatMillis(name, millis));
  for (const PoolView& view : node.pools) {
    const PoolDevice* device =
        view.pool->key == result.pool ? view.pool->Find(result.device) : nullptr;
    if (device == nullptr) continue;
    *out.mutable_binding_conditions() = device->object->binding_conditions();
    *out.mutable_binding_failure_conditions() = device->object->binding_failure_conditions();
  }
}

void DescribeExtended(const ClaimSpec& spec, const ClaimAllocation& claim, v1::ClaimGrant& out) {
  for (const std::vector<DeviceRequest>& alternatives : spec.requests) {
    const DeviceRequest& request = alternatives.front();
    if (std::ranges::count(claim.results, request.name, &DeviceResult::request) == 0) continue;
    v1::DeviceRequest& object = *out.mutable_spec()->mutable_devices()->add_requests();
    object.set_name(request.name);
    object.mutable_exactly()->set_device_class_name(request.device_class);
    object.mutable_exactly()->set_allocation_mode("ExactCount");
    object.mutable_exactly()->set_count(request.count);
    for (const std::string& container : request.containers) {
      v1::ContainerExtendedResourceRequest& mapping = *out.add_request_mappings();
      mapping.set_container_name(container);
      mapping.set_resource_name(request.resource->name);
      mapping.set_request_name(request.name);
    }
  }
}

}  // namespace

std::string FormatMillis(std::string_view capacity, int64_t millis) {
  if (millis % kMillisPerUnit != 0) return absl::StrCat(millis, "m");
  const int64_t units = millis / kMillisPerUnit;
  // Only whole MiB are sure to be written exactly.
  const bool is_bytes = capacity.ends_with(kMemory) && units % (1 << 20) == 0 && units > 0;
  if (!is_bytes) return absl::StrCat(units);
  return units % (1 << 30) == 0 ? absl::StrCat(units >> 30, "Gi") : absl::StrCat(units >> 20, "Mi");
}

v1::ClaimGrant DescribeClaim(const ClaimUse& use, const Pod& pod, const Node& node) {
  const ClaimAllocation& claim = *use.claim;
  v1::ClaimGrant out;
  out.set_name(NameOfKey(claim.key));
  v1::AllocationResult& allocation = *out.mutable_allocation();
  for (const DeviceResult& result : claim.results)
    DescribeResult(result, node, *allocation.mutable_devices()->add_results());
  if (claim.nodes) WriteNodeSelector(*claim.nodes, *allocation.mutable_node_selector());
  const ClaimSpec& spec = *pod.request->claims[use.position];
  if (spec.is_extended) DescribeExtended(spec, claim, out);
  return out;
}

}  // namespace berth
