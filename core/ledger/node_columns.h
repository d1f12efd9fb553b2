#ifndef BERTH_CORE_LEDGER_NODE_COLUMNS_H_
#define BERTH_CORE_LEDGER_NODE_COLUMNS_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "core/ledger/node_info.h"
#include "core/model/constraints.h"
#include "core/model/interned.h"
#include "core/model/request.h"

namespace berth {

// One number for each node, made from its name, labels and taints alone.
struct NodeColumn {
  static constexpr int32_t kNone = -1;

  int32_t operator[](NodeId node) const {
    return std::cmp_less(node, values.size()) ? values[node] : kNone;
  }

  // `kNone` for a node that has not been sent.
  std::vector<int32_t> values;
  // One more than the highest value.
  int32_t limit = 0;
};

// Remembers columns, so that a pass over all nodes reads arrays and compares no text. The copies of
// a ledger share one, on any thread, for as long as their nodes' labels, taints and cards are the
// same.
class NodeColumns {
 public:
  // A label's key, or what the column is about.
  using Key = std::variant<std::string, Shape, Interned<PodConstraints>>;

  std::shared_ptr<const NodeColumn> Get(const Key& key, absl::FunctionRef<NodeColumn()> make);

  // Likewise for the kinds of card on some nodes, by a hash of what selects them.
  using Kinds = std::vector<Interned<DeviceKind>>;
  std::shared_ptr<const Kinds> GetKinds(size_t key, absl::FunctionRef<Kinds()> make);

 private:
  std::mutex mutex_;
  absl::flat_hash_map<Key, std::shared_ptr<const NodeColumn>> columns_;
  absl::flat_hash_map<size_t, std::shared_ptr<const Kinds>> kinds_;
};

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_NODE_COLUMNS_H_
