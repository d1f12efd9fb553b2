#ifndef BERTH_CORE_LEDGER_QUOTA_USAGE_H_
#define BERTH_CORE_LEDGER_QUOTA_USAGE_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "core/ledger/allocation.h"
#include "core/ledger/node_info.h"
#include "core/model/copy_on_write.h"
#include "core/model/pod.h"
#include "core/model/quota.h"
#include "core/model/quota_scopes.h"
#include "core/model/resources.h"
#include "core/model/share.h"
#include "core/model/shared_map.h"

namespace berth {

// Each namespace's usage of shared cards, and its quotas.
class QuotaUsage {
 public:
  // By namespace.
  const absl::btree_map<std::string, std::vector<ScopedQuota>>& limits() const { return *limits_; }
  // What the pods within `quota`, which is one of the namespace's, may still take.
  Quota Left(std::string_view namespace_name, const ScopedQuota& quota) const;
  // The least that is left of the quotas that apply to the pod.
  Quota Left(const Pod& pod) const;

  void SetLimits(std::string_view namespace_name, std::vector<ScopedQuota> quotas);
  // `sign` is 1 for an allocation that is added, and -1 for one that is removed.
  void Count(const Allocation& allocation, int sign);
  // The extra cost of the node's closed cards. Subtract it before a change, and add it after.
  void CountClosedCards(const NodeInfo& info, int sign);

 private:
  // What the pods with the same scopes use of one vendor's cards.
  struct Use {
    QuotaScopes scopes;
    VendorId vendor = 0;
    CardTotal total;
  };

  void Charge(const Pod& pod, VendorId vendor, const Share& share, int sign);

  CopyOnWrite<absl::btree_map<std::string, std::vector<ScopedQuota>>> limits_;
  SharedMap<std::string, std::vector<Use>> used_;
};

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_QUOTA_USAGE_H_
