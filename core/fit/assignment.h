#ifndef BERTH_CORE_FIT_ASSIGNMENT_H_
#define BERTH_CORE_FIT_ASSIGNMENT_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "core/ledger/allocation.h"
#include "core/ledger/node_info.h"
#include "core/model/claim.h"
#include "core/model/device.h"
#include "core/model/pool.h"
#include "core/model/request.h"

namespace berth {

// The cards that a request would take on a node, by their positions there.
struct Assignment {
  // One container on one card.
  struct Pick {
    const CardDemand* demand;
    int32_t device;
    Share share;
  };
  // What all the pod's containers take of one card, including its init containers.
  struct Charge {
    int32_t device;
    Share share;
  };

  // One DRA device for one request.
  struct DevicePick {
    // Its position among the pod's claims.
    int32_t claim;
    const DeviceRequest* request;
    const Pool* pool;
    const PoolDevice* device;
    CapacityAmounts amounts;
  };

  // Of a device plugin's cards, in container order.
  absl::InlinedVector<Pick, 8> picks;
  absl::InlinedVector<Charge, 8> charges;
  // In the order of the claims and their requests.
  std::vector<DevicePick> devices;
  absl::Span<const ClaimUse> joined;
  // How many alternatives the requests passed over.
  int64_t fallbacks = 0;
};

// The allocation to record for `pod`. `assignment` must have been found on this node as it is now.
Allocation MakeAllocation(std::shared_ptr<const Pod> pod, const NodeInfo& info,
                          const Assignment& assignment);

}  // namespace berth

#endif  // BERTH_CORE_FIT_ASSIGNMENT_H_
