#include "core/fit/assignment.h"

#include <algorithm>
#include <string>
#include <utility>

namespace berth {
namespace {

using DevicePick = Assignment::DevicePick;

// The nodes that reach all the devices.
NodeTerms NodesOf(absl::Span<const DevicePick> picks, const std::string& node) {
  AffinityTerm all;
  for (const DevicePick& pick : picks) {
    const NodeScope& scope = *pick.device->scope;
    if (!scope.node.empty() || pick.device->object->binds_to_node())
      return {{{.on_name = {{"metadata.name", Requirement::Operator::kIn, {node}}}}}};
    if (!scope.terms) continue;
    for (const auto part : {&AffinityTerm::on_labels, &AffinityTerm::on_name}) {
      for (const Requirement& test : scope.terms->front().*part) {
        if (std::ranges::count(all.*part, test) == 0) (all.*part).push_back(test);
      }
    }
  }
  return all == AffinityTerm() ? NodeTerms() : std::vector{all};
}

ClaimAllocation AllocationOf(std::string key, absl::Span<const DevicePick> picks,
                             const std::string& node) {
  ClaimAllocation claim{.key = std::move(key), .nodes = NodesOf(picks, node)};
  for (const auto& [position, request, pool, device, amounts] : picks) {
    DeviceResult result{request->name, pool->key, device->name(), request->admin_access,
                        device->is_shared()};
    for (size_t i = 0; i < amounts.size(); ++i)
      result.consumed.emplace_back(device->capacities[i].name, amounts[i]);
    claim.Add(std::move(result), request);
  }
  return claim;
}

void AddClaims(const Assignment& assignment, const std::string& node, Allocation& allocation) {
  const Pod& pod = *allocation.pod;
  absl::Span<const DevicePick> rest = assignment.devices;
  for (int32_t i = 0; i < std::ssize(pod.claims); ++i) {
    const auto* const joined = std::ranges::find(assignment.joined, i, &ClaimUse::position);
    const auto picks = rest.first(std::ranges::count(rest, i, &DevicePick::claim));
    rest.remove_prefix(picks.size());
    if (joined != assignment.joined.end()) {
      allocation.claims.push_back(*joined);
    } else if (!picks.empty() || !pod.request->claims[i]->is_extended) {
      allocation.claims.push_back(
          {std::make_shared<ClaimAllocation>(AllocationOf(pod.claims[i].key, picks, node)), i});
    }
  }
}

}  // namespace

Allocation MakeAllocation(std::shared_ptr<const Pod> pod, const NodeInfo& info,
                          const Assignment& assignment) {
  Allocation allocation{.pod = std::move(pod)};
  allocation.device_shares.reserve(assignment.picks.size());
  for (const auto& [demand, position, share] : assignment.picks) {
    const Device& device = info.node().devices[position];
    const DeviceKind& kind = *device.kind;
    allocation.device_shares.push_back({demand->container, demand->vendor, device.id, share,
                                        kind.plain,
                                        kind.instanced ? kind.profiles.Of(share)->name : ""});
  }
  AddClaims(assignment, info.name(), allocation);
  return allocation;
}

}  // namespace berth
