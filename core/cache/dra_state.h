#ifndef BERTH_CORE_CACHE_DRA_STATE_H_
#define BERTH_CORE_CACHE_DRA_STATE_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "berth/v1/dra.pb.h"
#include "core/kube/claim_reader.h"
#include "core/kube/pool_reader.h"
#include "core/model/card_demand.h"
#include "core/model/claim.h"
#include "core/model/copy_on_write.h"
#include "core/model/pool.h"
#include "core/model/shared_map.h"

namespace berth {

struct CachedClaim {
  ResourceClaim claim;
  // Its allocation, while that is in the ledger for a reason other than the pods there.
  std::shared_ptr<const ClaimAllocation> standing;
  // The uids of those of its consumers that are known to have gone.
  std::vector<std::string> gone;
  // False if its selectors are not evaluated for its sake.
  bool counts_expressions = false;
};

// The sorts of device that some selectors match, anywhere in the cluster.
struct DeviceMatches {
  struct Type {
    std::shared_ptr<const Pool> pool;
    const PoolDevice* example = nullptr;
    int64_t devices = 0;
  };

  // By `PoolDevice::type_hash`.
  absl::btree_map<size_t, Type> types;
  // They do not rule out every device that several nodes reach.
  bool is_wide = false;
  // If not empty, why the selectors cannot be used yet, or at all.
  std::string why_not_ready;
};

// A claim's spec with its classes filled in, and what it comes to on the cluster's devices.
struct ResolvedClaim {
  Interned<ClaimSpec> spec;
  // For each request that cards could serve, one for each of their vendors.
  std::vector<std::pair<Interned<Resource>, CardDemand>> cards;
  // The vendors whose limits may be met by devices that are no cards.
  std::vector<VendorId> met_without_cards;
  // As in `Request` and `PodClaim`.
  Resources class_use;
  bool is_wide = false;
  bool is_matched = true;
  std::string why_not_ready;
};

// The DRA objects, as part of `ClusterState` and under its rules.
struct DraState {
  struct Expression {
    // The classes, claims and templates that have it.
    int32_t users = 0;
    uint64_t arrival = 0;
  };

  CopyOnWrite<absl::btree_map<std::string, DeviceClass>> classes;
  CopyOnWrite<absl::btree_map<std::string, DeviceTaintRule>> taint_rules;
  SharedMap<std::string, CachedClaim> claims;
  SharedMap<std::string, ResourceClaim> templates;

  // By slice, the key of its pool. And by that key, the pool's slices by name.
  SharedMap<std::string, std::string> pool_of_slice;
  SharedMap<std::string, absl::btree_map<std::string, std::shared_ptr<const v1::ResourceSlice>>>
      slices;
  SharedMap<std::string, std::shared_ptr<const Pool>> pools;
  // By node, the keys of the pools that name it. Under "", those that select nodes.
  SharedMap<std::string, absl::btree_set<std::string>> pools_by_node;
  // Rises with each pool that is built.
  uint64_t pools_version = 0;
  int32_t device_ids = 0;
  CopyOnWrite<std::vector<int32_t>> free_device_ids;

  CopyOnWrite<absl::flat_hash_map<std::string, Expression>> expressions;
  uint64_t expression_arrivals = 0;
  // Those that may lack a verdict on some device, in the order in which to evaluate them.
  CopyOnWrite<std::deque<std::string>> unevaluated;

  // Remembered until the devices, the classes or the verdicts change.
  CopyOnWrite<absl::flat_hash_map<std::vector<std::string>, std::shared_ptr<const DeviceMatches>>>
      matches;
  CopyOnWrite<absl::flat_hash_map<Interned<ClaimSpec>, std::shared_ptr<const ResolvedClaim>>>
      resolved;

  // The pods that were read before it was known which devices their claims match.
  CopyOnWrite<absl::btree_set<std::string>> provisional_pods;

  // These are set only in the middle of applying changes.
  CopyOnWrite<absl::btree_set<std::string>> outdated_pools;
  bool has_new_classes = false;
  bool has_new_templates = false;
};

}  // namespace berth

#endif  // BERTH_CORE_CACHE_DRA_STATE_H_
