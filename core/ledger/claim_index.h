#ifndef BERTH_CORE_LEDGER_CLAIM_INDEX_H_
#define BERTH_CORE_LEDGER_CLAIM_INDEX_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/model/claim.h"
#include "core/model/pod.h"
#include "core/model/shared_map.h"

namespace berth {

// The DRA claims that have devices, by key. A pod that names one of them joins it: the pod gets the
// same devices, and must run where they can be reached.
class ClaimIndex {
 public:
  bool Has(std::string_view key) const { return by_key_.Find(key) != nullptr; }
  // For each of the pod's claims that has devices, the use that the pod would make of it.
  std::vector<ClaimUse> JoinedBy(const Pod& pod) const;

  // `sign` is 1 for a use that is added, and -1 for one that is removed.
  void Count(const ClaimUse& use, int sign);

 private:
  struct Entry {
    std::shared_ptr<const ClaimAllocation> claim;
    int32_t uses = 0;
    int32_t payers = 0;
  };

  // There are several if a plan and the claim's status disagree.
  SharedMap<std::string, absl::InlinedVector<Entry, 1>> by_key_;
};

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_CLAIM_INDEX_H_
