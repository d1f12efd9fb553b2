#ifndef BERTH_CORE_LEDGER_QUEUE_TREE_USAGE_H_
#define BERTH_CORE_LEDGER_QUEUE_TREE_USAGE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "core/ledger/footprint.h"
#include "core/model/copy_on_write.h"

namespace berth {

// A queue's position in the tree. Parents come before their children.
using QueueId = int32_t;
inline constexpr QueueId kRoot = 0;

// By position in the tree's list of resources.
using Amounts = absl::InlinedVector<double, 16>;

void AddTo(Amounts& sum, const Amounts& amounts, double times = 1);

// The use of each queue with those under it, kept up to date so that no check walks the tree.
class QueueTreeUsage {
 public:
  struct Tree {
    std::vector<Interned<Resource>> resources;
    // Where the pods of each named queue count. Those of any other count in the root alone.
    absl::flat_hash_map<std::string, QueueId> ids;
    // By queue.
    std::vector<QueueId> parents;
    std::vector<Amounts> guarantees;
    // Counts of cards, each with the model keys within it. What is kept of those is kept of it too.
    std::vector<std::pair<size_t, std::vector<size_t>>> parts;
  };

  QueueTreeUsage() = default;
  // With no use yet.
  explicit QueueTreeUsage(std::shared_ptr<const Tree> tree);

  const std::shared_ptr<const Tree>& tree() const { return tree_; }
  const Amounts& Used(QueueId queue) const { return (*branches_)[queue].used; }
  Amounts UnusedGuarantee(QueueId queue) const;
  // The sum of that for the queue's children.
  const Amounts& UnusedGuaranteesUnder(QueueId queue) const {
    return (*branches_)[queue].unused_under;
  }

  void Count(std::string_view queue, const Footprint& cost, int sign);

 private:
  struct Branch {
    Footprint footprint;
    Amounts used;
    Amounts unused_under;
  };

  std::shared_ptr<const Tree> tree_;
  CopyOnWrite<std::vector<Branch>> branches_;
};

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_QUEUE_TREE_USAGE_H_
