#ifndef BERTH_CORE_LEDGER_QUEUE_USAGE_H_
#define BERTH_CORE_LEDGER_QUEUE_USAGE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "core/ledger/allocation.h"
#include "core/ledger/footprint.h"
#include "core/ledger/node_info.h"
#include "core/ledger/queue_tree_usage.h"
#include "core/model/batch.h"
#include "core/model/copy_on_write.h"
#include "core/model/shared_map.h"

namespace berth {

// What each queue uses, and the capacity of the nodes.
class QueueUsage {
 public:
  // All zero until `StartCounting`.
  const QueueTreeUsage& by_tree() const { return by_tree_; }
  void SetTree(std::shared_ptr<const QueueTreeUsage::Tree> tree);
  // What pods that are in no queue use of `capacity`.
  const Footprint& unqueued() const { return *unqueued_; }
  // Whether a pod of the queue has closed a card that others may still join.
  bool HasSharingSelectors(std::string_view queue) const;
  // A node that takes no pods counts only for what runs on it.
  const Footprint& capacity() const { return *capacity_; }
  int64_t CountPods(std::string_view queue) const;
  // What the queue's pods use that are bound, may be evicted, and are below this priority.
  Footprint EvictableBelow(std::string_view queue, int32_t priority) const;

  // From when a gang's first pod takes room, what it has yet to use of `min_resources` is promised
  // to it. Empty amounts end that.
  void SetMinResources(const std::string& gang, std::string queue, QueueAmounts min_resources);
  // Null if the gang has none.
  const QueueAmounts* MinResourcesOf(std::string_view gang) const;
  // At their size at launch, as in `min_resources`. Null if no pod of the gang takes room.
  const Footprint* UsedByGang(std::string_view gang) const;
  // The sums of the promises by queue, without zeros.
  using Promises =
      absl::flat_hash_map<std::string, absl::flat_hash_map<Interned<Resource>, int64_t>>;
  const Promises& promises() const { return *promises_; }
  // Of the bound pods that may be evicted at all.
  std::optional<int32_t> lowest_priority() const;

  // What the DRA devices come to under the keys of device classes.
  void SetClassCapacity(const Resources& capacity);

  bool counting() const { return counting_; }
  // Counting slows every allocation, so it is off until there are queues. Then count every node.
  void StartCounting();

  // `sign` is 1 for what is added, and -1 for what is about to be removed.
  void Count(const Allocation& allocation, const NodeInfo& info, int sign);
  // The extra cost of the node's closed cards. Subtract it before a change, and add it after.
  void CountClosedCards(const NodeInfo& info, int sign);
  // Counts the node's capacity and its allocations.
  void CountNode(const NodeInfo& info, int sign);

 private:
  struct Use {
    Footprint footprint;
    int64_t pods = 0;
    int64_t pods_with_selectors = 0;
    absl::btree_map<int32_t, Footprint> evictable_by_priority;
  };

  struct GangUse {
    Footprint footprint;
    int64_t pods = 0;
    std::string queue;
    QueueAmounts min_resources;
  };

  void EditGang(const std::string& gang, absl::FunctionRef<void(GangUse&)> edit);
  void CountPromise(const GangUse& use, int sign);

  bool counting_ = false;
  CopyOnWrite<Footprint> capacity_;
  CopyOnWrite<Resources> class_capacity_;
  CopyOnWrite<Footprint> unqueued_;
  QueueTreeUsage by_tree_;
  CopyOnWrite<absl::flat_hash_map<std::string, Use>> used_;
  SharedMap<std::string, GangUse> gangs_;
  CopyOnWrite<Promises> promises_;
  CopyOnWrite<absl::btree_map<int32_t, int64_t>> evictable_by_priority_;
};

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_QUEUE_USAGE_H_
