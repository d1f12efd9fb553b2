#ifndef BERTH_CORE_CACHE_BUDGETS_H_
#define BERTH_CORE_CACHE_BUDGETS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "core/model/batch.h"
#include "core/model/pod.h"

namespace berth {

// The disruption budgets, indexed so that a pod is tested only against those that may select it.
class Budgets {
 public:
  bool empty() const { return by_key_.empty(); }
  // Rises with each change that could alter whether a pod may borrow.
  uint64_t version() const { return version_; }

  // Nothing means that it has been deleted.
  void Set(const std::string& key, std::optional<DisruptionBudget> budget);
  // Those that select the pod, by name. They last until the next change.
  std::vector<const DisruptionBudget*> Covering(const Pod& pod) const;

  // The Eviction API also refuses every pod that two budgets cover.
  bool CouldEverEvict(const Pod& pod) const {
    const std::vector<const DisruptionBudget*> covering = Covering(pod);
    return covering.empty() || (covering.size() == 1 && !covering[0]->never_allows);
  }

 private:
  absl::flat_hash_map<std::string, DisruptionBudget> by_key_;
  // By a namespace and one label that the budget requires, or by the namespace alone.
  absl::flat_hash_map<std::string, absl::btree_set<std::string>> index_;
  uint64_t version_ = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_CACHE_BUDGETS_H_
