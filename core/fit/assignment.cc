#include "core/fit/assignment.h"

#include <utility>

namespace berth {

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
  return allocation;
}

}  // namespace berth
