#ifndef BERTH_CORE_KUBE_NAMES_H_
#define BERTH_CORE_KUBE_NAMES_H_

#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "berth/v1/config.pb.h"
#include "core/model/claim.h"
#include "core/model/constraints.h"
#include "core/model/copy_on_write.h"
#include "core/model/device.h"
#include "core/model/interconnect.h"
#include "core/model/interned.h"
#include "core/model/request.h"
#include "core/model/resources.h"

namespace berth {

Resource MemoryResourceOf(const v1::Vendor& vendor, VendorId id = 0);

// Everything that one engine interns.
class Names {
 public:
  explicit Names(absl::Span<const v1::Vendor> vendors);

  Interned<Resource> ResourceNamed(std::string_view name);
  // Sets its `model_resource`.
  Interned<DeviceKind> InternKind(DeviceKind kind);

  Interner<Interconnect> interconnects;
  Interner<SharingRule> sharing_rules;
  Interner<Request> shapes;
  Interner<PodConstraints> constraints;
  Interner<ClaimSpec> claim_specs;
  Interner<DraShares> dra_shares;

 private:
  void Define(Resource resource);

  Interner<DeviceKind> kinds_;
  Interner<Resource> resources_;
  // Keeps these resources interned, as the interner would otherwise forget their roles.
  CopyOnWrite<absl::flat_hash_map<std::string, Interned<Resource>>> defined_;
};

}  // namespace berth

#endif  // BERTH_CORE_KUBE_NAMES_H_
