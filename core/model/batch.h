#ifndef BERTH_CORE_MODEL_BATCH_H_
#define BERTH_CORE_MODEL_BATCH_H_

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "core/model/disruption.h"
#include "core/model/request.h"
#include "core/model/resources.h"
#include "core/model/selector.h"

namespace berth {

inline constexpr std::string_view kDefaultQueue = "default";
inline constexpr std::string_view kRootQueue = "root";
inline constexpr std::string_view kNodeGroupLabel = "volcano.sh/nodegroup-name";
inline constexpr int kMaxGangSize = 100'000;

// A queue counts cards in thousandths, so that a tenth of a card costs a tenth.
inline constexpr int64_t kMillisPerCard = 1000;

// A requirement or preference that a gang stay within one network domain.
struct TopologyConstraint {
  bool required = false;
  // The node label whose values are the domains. If empty, the domains are HyperNodes.
  std::string label;
  std::optional<int32_t> highest_tier;
  std::string highest_tier_name;

  bool operator==(const TopologyConstraint&) const = default;
};

// Members of a gang that start together, and may have a domain of their own.
struct SubGroup {
  // Empty for one of Kueue's slices.
  std::string policy;
  // Unique in the gang.
  std::string name;
  // How many members it needs.
  int32_t size = 1;
  std::optional<TopologyConstraint> topology;

  bool operator==(const SubGroup&) const = default;
};

inline constexpr int32_t kNoIndex = std::numeric_limits<int32_t>::max();

// Amounts of only the resources listed, with cards in thousandths.
using QueueAmounts = std::vector<Resources::Entry>;

using RoleCounts = absl::btree_map<std::string, int32_t>;

// What a gang needed when a member was created, for a gang that is read from a workload.
struct WorkloadMinimum {
  RoleCounts by_role;
  // The devices of the whole gang, if some members are created only after this one has started.
  QueueAmounts resources;
  // The pods with whole cards that are created only once this one has a node, and the most cards
  // that one of them takes.
  int32_t followers = 0;
  int32_t cards_per_follower = 0;
  // Set if it is not this pod's. It is empty if they have none.
  std::optional<std::string> followers_priority_class;
  // The nodes and models that the later pods with devices may use: a request with at most an
  // affinity, tolerations and one card filter, which is for every vendor.
  Shape later_pods;
};

// How a pod takes its turn, and whether it may evict or be evicted.
struct BatchSpec {
  // "namespace/name". Empty for a lone pod.
  std::string gang;
  // From the pod's own annotation. Zero if it leaves that to a PodGroup.
  int32_t gang_size = 0;
  std::string role;
  // Its number within its role.
  int32_t index = kNoIndex;
  // A driver, master or launcher, whose job ends with it.
  bool is_head = false;
  // The uid of the pod that owns it, if any.
  std::string owner_uid;
  // Empty for a pod that counts in no queue.
  std::string queue;
  // An assigned gang member keeps the queue that admitted it, even if its PodGroup changes.
  std::optional<std::string> admitted_queue;
  // The PodGroup's priority, if that has a priority class.
  int32_t priority = 0;
  // A system or DaemonSet pod, which is not expected to end.
  bool permanent = false;
  // It belongs to another scheduler.
  bool foreign = false;
  bool evictable = true;
  bool may_evict = true;
  // False if it has put itself beyond reclaim, by an annotation or a disruption budget.
  bool may_borrow = true;
  std::optional<absl::Duration> max_runtime;
  // When `max_runtime` is up, once the pod has started.
  absl::Time due = absl::InfiniteFuture();
  Disruption disruption;
  // Shared by the members that name the same one.
  std::optional<TopologyConstraint> topology;
  // It must share a domain with others of its gang, by its own terms or its PodGroup's.
  bool needs_domain = false;
  // It is no real pod, and takes the place of a follower during one cycle.
  bool is_stand_in = false;
  // Null for most pods.
  std::shared_ptr<const SubGroup> sub_group;
  // Null unless its gang is read from a workload.
  std::shared_ptr<const WorkloadMinimum> workload;
};

// What a queue adds to its pods' node selectors, and with weights to their preferences.
struct NodeGroupRules {
  Selector required;
  std::vector<std::pair<Requirement, int32_t>> preferred;

  bool empty() const { return required.empty() && preferred.empty(); }
  bool operator==(const NodeGroupRules&) const = default;
};

struct QueueSpec {
  std::string name;
  std::string parent;
  int32_t weight = 1;
  int32_t priority = 0;
  bool reclaimable = true;
  std::string state;
  // Empty allows all.
  std::vector<std::string> namespaces;
  QueueAmounts capability;
  QueueAmounts deserved;
  QueueAmounts guarantee;
  // What its status says that it uses.
  QueueAmounts allocated;
  std::string fault;
  // The fault may hide a limit.
  bool limits_unknown = false;
  NodeGroupRules node_groups;
  std::optional<absl::Duration> min_runtime;
  // It is the default queue, and nobody has defined it.
  bool is_implicit = false;
};

// Divides the members that it selects into sub-groups, by their values for some labels.
struct SubGroupPolicy {
  Selector selector;
  std::vector<std::string> label_keys;
  // What its sub-groups have in common. It has no name.
  SubGroup sub_group;
  int32_t min_sub_groups = 0;

  bool operator==(const SubGroupPolicy&) const = default;
};

// A PodGroup.
struct PodGroup {
  int32_t min_members = 1;
  RoleCounts min_by_role;
  QueueAmounts min_resources;
  std::string queue;
  std::string priority_class;
  // Unset if it names no class, or one that is unknown.
  std::optional<int32_t> priority;
  std::optional<TopologyConstraint> topology;
  std::vector<SubGroupPolicy> sub_group_policies;
  std::string fault;
};

struct HyperNode {
  // Set one of the three.
  struct Member {
    bool is_node = true;
    std::string name;
    std::string pattern;
    std::optional<Selector> labels;
  };

  int32_t tier = 0;
  std::string tier_name;
  std::vector<Member> members;
};

// A PodDisruptionBudget.
struct DisruptionBudget {
  // "namespace/name".
  std::string key;
  std::optional<Selector> selector;
  int32_t disruptions_allowed = 0;
  // It allows no disruption even with all its pods healthy.
  bool never_allows = false;
  bool protects_unready = true;
  // The pods whose eviction the budget has already counted, by name.
  absl::flat_hash_set<std::string> disrupted;
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_BATCH_H_
