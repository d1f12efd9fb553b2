#ifndef BERTH_CORE_CLUSTER_BATCH_OBJECTS_H_
#define BERTH_CORE_CLUSTER_BATCH_OBJECTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "berth/v1/batch.pb.h"
#include "core/batch/queues.h"
#include "core/batch/topology.h"
#include "core/kube/catalog.h"
#include "core/kube/faults.h"
#include "core/kube/priority_classes.h"
#include "core/ledger/ledger.h"
#include "core/model/batch.h"
#include "core/model/pod.h"

namespace berth {

// The queues, PodGroups, HyperNodes and disruption budgets that callers have sent.
class BatchObjects {
 public:
  struct KnownGroup {
    PodGroup group;
    std::string api_version;
    v1::PodGroupStatus status;
    uint64_t arrival = 0;
  };

  // All must outlive this.
  BatchObjects(Catalog& catalog, const PriorityClasses& classes, Ledger& ledger);

  // Valid until a queue is set or removed.
  const Queues& queues();
  Topology& topology() { return topology_; }
  // By "namespace/name", as are the budgets.
  const absl::btree_map<std::string, KnownGroup>& groups() const { return groups_; }
  const PodGroup* FindGroup(std::string_view key) const;
  // Whether the pod can start only through a round, and never on its own.
  bool NeedsRound(const Pod& pod) const;
  const absl::btree_map<std::string, DisruptionBudget>& budgets() const { return budgets_; }

  // Each takes the faults found in the object so far, and adds its own.
  void Set(const std::string& name, const v1::Queue& object, Faults& faults);
  // Returns whether the group's pods must be read again.
  bool Set(const std::string& key, const v1::PodGroup& object, Faults& faults);
  void Set(const std::string& name, const v1::HyperNode& object, Faults& faults);
  void Set(const std::string& key, const v1::PodDisruptionBudget& object, Faults& faults);

  void RemoveQueue(std::string_view name);
  void RemoveGroup(std::string_view key) { groups_.erase(key); }
  void RemoveHyperNode(const std::string& name) { topology_.Set(name, std::nullopt); }
  void RemoveBudget(std::string_view key) { budgets_.erase(key); }

 private:
  Catalog& catalog_;
  const PriorityClasses& classes_;
  Ledger& ledger_;
  Topology topology_;
  absl::btree_map<std::string, QueueSpec> queue_specs_;
  // Unset after a change.
  std::optional<Queues> queues_;
  absl::btree_map<std::string, KnownGroup> groups_;
  absl::btree_map<std::string, DisruptionBudget> budgets_;
  uint64_t arrivals_ = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_BATCH_OBJECTS_H_
