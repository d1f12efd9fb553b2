#ifndef BERTH_CORE_LEDGER_STORAGE_INDEX_H_
#define BERTH_CORE_LEDGER_STORAGE_INDEX_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/functional/function_ref.h"
#include "core/model/copy_on_write.h"
#include "core/model/selector.h"
#include "core/model/shared_map.h"
#include "core/model/storage.h"

namespace berth {

// Finds the free volumes, or the storage capacities, of one class that may reach a node. Most are
// for one node or one zone, so each is listed under a label that its nodes must have.
class StorageIndex {
 public:
  // Bytes and names, smallest first.
  using Bucket = absl::btree_set<std::pair<int64_t, std::string>>;

  // `sign` is 1 for an entry that is added, and -1 for one that is removed.
  void Count(const std::string& storage_class, const StorageTopology& nodes,
             const Bucket::value_type& entry, int sign);
  // The buckets may have entries that do not reach the node.
  void ForEachBucket(std::string_view storage_class, const Labels& node,
                     absl::FunctionRef<void(const Bucket&)> visit) const;

 private:
  // By a hash of the class, the label's key and its value.
  SharedMap<uint64_t, CopyOnWrite<Bucket>> buckets_;
  // By class, how often each label key is used. The empty key is for entries that need no label.
  SharedMap<std::string, absl::btree_map<std::string, int32_t>> keys_;
};

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_STORAGE_INDEX_H_
