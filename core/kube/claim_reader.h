#ifndef BERTH_CORE_KUBE_CLAIM_READER_H_
#define BERTH_CORE_KUBE_CLAIM_READER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"
#include "berth/v1/dra.pb.h"
#include "core/kube/faults.h"
#include "core/kube/names.h"
#include "core/kube/resource_list.h"
#include "core/model/claim.h"

namespace berth {

struct DeviceClass {
  std::vector<std::string> selectors;
  std::string extended_resource;
  absl::Time created;
  // If not empty, what is malformed.
  std::string fault;
};

// A ResourceClaim, or a template of one.
struct ResourceClaim {
  Interned<ClaimSpec> spec;
  // If not empty, why no further pod can use it, as in "is being deleted".
  std::string why_unusable;
  // Of the pod that controls it, if it was made for one.
  std::string owner_uid;
  // Null while it has no devices.
  std::shared_ptr<const ClaimAllocation> allocation;
  // The uids in its reservedFor.
  std::vector<std::string> consumers;
};

// In thousandths. A malformed amount is a fault, and reads as zero.
int64_t ReadMillis(std::string_view text, FieldPath path, Faults& faults);

DeviceClass ReadDeviceClass(const v1::DeviceClass& object, Faults& faults);
ResourceClaim ReadResourceClaim(const std::string& key, const v1::ResourceClaim& object,
                                Names& names, Faults& faults);
ResourceClaim ReadClaimTemplate(const v1::ResourceClaimTemplate& object, Names& names,
                                Faults& faults);

// A share whose amounts cannot be read takes its whole device.
ClaimAllocation ReadAllocation(const std::string& key, const v1::AllocationResult& object,
                               const ClaimSpec& spec, Names& names, Faults& faults);

// Volcano's key for the devices of a class, or for one of their capacities.
Interned<Resource> ClassKey(std::string_view device_class, std::string_view capacity, Names& names);
// Makes the request's queue pay for this capacity.
void AddCapacityKey(const std::string& capacity, Names& names, DeviceRequest& request);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_CLAIM_READER_H_
