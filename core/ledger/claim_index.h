#ifndef BERTH_CORE_LEDGER_CLAIM_INDEX_H_
#define BERTH_CORE_LEDGER_CLAIM_INDEX_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "core/ledger/allocation.h"
#include "core/ledger/node_info.h"
#include "core/model/claim.h"
#include "core/model/pod.h"
#include "core/model/shared_map.h"

namespace berth {

// Kubernetes' limit on the pods of one claim.
inline constexpr size_t kMaxClaimUsers = 256;

// The DRA claims that have devices, by key. A pod that names one of them joins it: the pod gets the
// same devices, and must run where they can be reached.
class ClaimIndex {
 public:
  struct User {
    NodeId node = 0;
    Occupant occupant;

    bool operator==(const User&) const = default;
  };

  bool Has(std::string_view key) const { return by_key_.Find(key) != nullptr; }
  // For each of the pod's claims that has devices, the use that the pod would make of it.
  std::vector<ClaimUse> JoinedBy(const Pod& pod) const;
  // Null, or a claim of the pod that has no place for one more.
  const PodClaim* FindFull(const Pod& pod) const;

  absl::Span<const User> UsersOf(const ClaimAllocation& claim) const;
  // The one whose queue is charged for it: the oldest that has a queue.
  std::optional<User> PayerOf(const ClaimAllocation& claim) const;

  // `sign` is 1 for a use that is added, and -1 for one that is removed. A claim that stands by
  // itself has no user.
  void Count(const std::shared_ptr<const ClaimAllocation>& claim, std::optional<User> user,
             int sign);

 private:
  struct Entry {
    std::shared_ptr<const ClaimAllocation> claim;
    int32_t uses = 0;
    absl::InlinedVector<User, 1> users;
  };

  // There are several if a plan and the claim's status disagree.
  SharedMap<std::string, absl::InlinedVector<Entry, 1>> by_key_;
};

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_CLAIM_INDEX_H_
