#ifndef BERTH_CORE_CACHE_CLUSTER_STATE_H_
#define BERTH_CORE_CACHE_CLUSTER_STATE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "berth/v1/batch.pb.h"
#include "berth/v1/config.pb.h"
#include "core/batch/queues.h"
#include "core/batch/topology.h"
#include "core/cache/budgets.h"
#include "core/cache/dra_state.h"
#include "core/cache/eviction_log.h"
#include "core/cache/pod_table.h"
#include "core/cache/shared_usage.h"
#include "core/kube/catalog.h"
#include "core/kube/priority_classes.h"
#include "core/kube/workloads/kinds.h"
#include "core/ledger/allocation.h"
#include "core/ledger/ledger.h"
#include "core/model/batch.h"
#include "core/model/copy_on_write.h"
#include "core/model/pod.h"
#include "core/model/quota.h"
#include "core/model/request.h"
#include "core/model/settings.h"
#include "core/model/shared_map.h"
#include "core/model/snapshot.h"
#include "core/policy/lookahead/learner.h"

namespace berth {

// An object other than a pod, as it was sent.
struct SentObject {
  StoredObject stored;
  // The last snapshot in or after which it was sent.
  uint64_t sent_in = 0;
  std::string fault;
};

struct CachedPodGroup {
  PodGroup group;
  std::string api_version;
  v1::PodGroupStatus status;
  // Rises with each new PodGroup.
  uint64_t arrival = 0;
  // Its pods have used all of its minResources, so no more is promised to it.
  bool has_used_min_resources = false;
};

// The objects that callers have sent, and all that the engine has derived from them.
//
// It is a value. A copy shares all that neither side changes afterwards, and may be used on another
// thread. Copies are made under the engine's lock, and must allocate nothing, as the allocator can
// take milliseconds after a large question. So a member is a scalar, a `CopyOnWrite` or a
// `SharedMap`. Maps are by name, or by "namespace/name".
struct ClusterState {
  // Fails, naming the key, if `config` is malformed.
  static absl::StatusOr<ClusterState> Create(const v1::Config& config);

  // FAILED_PRECONDITION, with the remedy, unless it has a whole snapshot.
  absl::Status CheckReady() const;

  const Settings& settings() const { return catalog.settings; }
  const Queues& queues() const { return *queue_tree; }
  // `kind` is such as "Node".
  const SharedMap<std::string, SentObject>& SentOf(std::string_view kind) const;
  // Null if there is none.
  const PodGroup* FindPodGroup(std::string_view key) const;
  // Whether the pod can start only through a scheduling cycle, and never on its own.
  bool NeedsCycle(const Pod& pod) const;
  // The innermost domain that the pod must share with others of its gang, or null.
  const TopologyConstraint* RequiredDomainOf(const Pod& pod) const;
  const Allocation& AllocationOf(const NodeAssignment& assigned) const {
    return ledger.info(assigned.node).allocations().at(assigned.pod.get());
  }

  // Tells the ledger what is to be promised to the gang, after a change to its group or its pods.
  // `member` is the one that has changed, or null.
  void UpdateMinResources(const std::string& gang, const Pod* member);

  // The queue of the namespace's pods and groups that name none.
  std::string_view DefaultQueueOf(std::string_view namespace_name, bool is_bound = false) const;
  // Builds `queue_tree`, unless it is up to date. Returns whether `node_groups` has changed.
  bool RefreshQueues();

  std::shared_ptr<const v1::Config> config;
  Catalog catalog;
  // It points into `config`.
  std::shared_ptr<const WorkloadKinds> workload_kinds;
  Ledger ledger;
  PodTable pods;

  // By kind, as in "Node". See objects.cc for the kinds, and for what each writes below.
  CopyOnWrite<absl::flat_hash_map<std::string_view, SharedMap<std::string, SentObject>>> sent;
  CopyOnWrite<PriorityClasses> priority_classes;
  CopyOnWrite<absl::btree_map<std::string, ScopedQuota>> quotas;
  CopyOnWrite<absl::btree_map<std::string, QueueSpec>> queue_specs;
  // Null only in the middle of applying changes to queues.
  std::shared_ptr<const Queues> queue_tree;
  // The resources that it always counts, as of this revision of the nodes.
  CopyOnWrite<std::vector<Interned<Resource>>> queue_resources;
  Revision queue_tree_nodes = 0;
  // By queue, for those that have any.
  CopyOnWrite<absl::flat_hash_map<std::string, NodeGroupRules>> node_groups;
  // For the namespaces that name a queue.
  struct NamespaceQueue {
    std::string name;
    // If not, the pods that run are in the default queue, where they can still be reclaimed.
    bool takes_its_pods = false;
  };
  SharedMap<std::string, NamespaceQueue> namespace_queues;
  SharedMap<std::string, CachedPodGroup> pod_groups;
  // By gang, the promise that a workload has used, for as long as a member still carries it.
  SharedMap<std::string, QueueAmounts> used_promises;
  CopyOnWrite<HyperNodes> hyper_nodes;
  CopyOnWrite<Budgets> budgets;
  DraState dra;
  // The pending pods that have been read again, until the scheduling queue takes note.
  CopyOnWrite<std::vector<std::string>> reread_pods;

  // The names that Berth answers to. Empty where nobody has said.
  CopyOnWrite<std::vector<std::string>> scheduler_names;
  uint64_t scheduler_names_sent_in = 0;

  LearnerState learnt;
  // One stored pod of each shape that has been learnt. A snapshot writes a shape down as its pod,
  // and so needs no second way to spell a request.
  CopyOnWrite<absl::flat_hash_map<Shape, StoredObject>> shape_examples;
  CopyOnWrite<EvictionLog> evictions;
  SharedUsage usage;

  // Counts the snapshots that have begun. The state is ready while none is open.
  uint64_t snapshot = 0;
  bool ready = false;
  // When the latest changes were applied.
  absl::Time changed_at = absl::InfinitePast();
  // Counts the times that a pod has given back its allocation.
  uint64_t departures = 0;
  // Berth moves no pod before this, so that it keeps to `moves_per_minute`.
  absl::Time next_move = absl::InfinitePast();
  uint64_t pod_group_arrivals = 0;
  uint64_t last_grant_id = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_CACHE_CLUSTER_STATE_H_
