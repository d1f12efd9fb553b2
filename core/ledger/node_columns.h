#ifndef BERTH_CORE_LEDGER_NODE_COLUMNS_H_
#define BERTH_CORE_LEDGER_NODE_COLUMNS_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/hash/hash.h"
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

  // Likewise for the kinds of card that a request could get.
  using Kinds = std::vector<Interned<DeviceKind>>;
  std::shared_ptr<const Kinds> GetKinds(const Request& request, absl::FunctionRef<Kinds()> make);

 private:
  // Hashes and compares requests by what selects their nodes and cards.
  struct ByReach {
    static auto Tie(const Request& r) {
      return std::tie(r.node_selector, r.affinity, r.tolerations, r.card_filters);
    }
    size_t operator()(const Request& request) const { return absl::HashOf(Tie(request)); }
    bool operator()(const Request& a, const Request& b) const { return Tie(a) == Tie(b); }
  };

  std::mutex mutex_;
  absl::flat_hash_map<Key, std::shared_ptr<const NodeColumn>> columns_;
  absl::flat_hash_map<Request, std::shared_ptr<const Kinds>, ByReach, ByReach> kinds_;
};

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_NODE_COLUMNS_H_
