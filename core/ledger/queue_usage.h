#ifndef BERTH_CORE_LEDGER_QUEUE_USAGE_H_
#define BERTH_CORE_LEDGER_QUEUE_USAGE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "core/ledger/allocation.h"
#include "core/ledger/footprint.h"
#include "core/ledger/node_info.h"
#include "core/model/copy_on_write.h"

namespace berth {

// What each queue uses, and the capacity of the nodes.
class QueueUsage {
 public:
  // Null for a queue with no pods, and for all until `StartCounting`.
  const Footprint* Used(std::string_view queue) const;
  // The total of all queues, even those that are unknown or malformed.
  const Footprint& total() const { return *total_; }
  // Whether a pod of the queue has closed a card that others may still join.
  bool HasSharingSelectors(std::string_view queue) const;
  const Footprint& capacity() const { return *capacity_; }
  // Of the bound pods that may be evicted at all.
  std::optional<int32_t> lowest_priority() const;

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
  };

  bool counting_ = false;
  CopyOnWrite<Footprint> capacity_;
  CopyOnWrite<Footprint> total_;
  CopyOnWrite<absl::flat_hash_map<std::string, Use>> used_;
  CopyOnWrite<absl::btree_map<int32_t, int64_t>> evictable_by_priority_;
};

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_QUEUE_USAGE_H_
