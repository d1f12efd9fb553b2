#ifndef BERTH_CORE_MODEL_POD_H_
#define BERTH_CORE_MODEL_POD_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"
#include "core/model/batch.h"
#include "core/model/constraints.h"
#include "core/model/object_key.h"
#include "core/model/quota_scopes.h"
#include "core/model/request.h"
#include "core/model/resources.h"
#include "core/model/selector.h"
#include "core/model/storage.h"

namespace berth {

// The key under which a sharing selector sees a pod's priority class.
inline constexpr std::string_view kPriorityClassKey = "priorityClassName";

// A pod's identity, as sharing selectors and policies see it.
struct PodMeta {
  Labels labels;
  Labels annotations;
  std::string priority_class;
  int32_t priority = 0;

  // The value that a sharing selector sees. A label cannot override the priority class.
  std::optional<std::string_view> Find(std::string_view key) const {
    if (key == kPriorityClassKey) {
      if (priority_class.empty()) return std::nullopt;
      return priority_class;
    }
    const std::optional<std::string_view> label = labels.Find(key);
    return label ? label : annotations.Find(key);
  }
};

struct Container {
  std::string name;
  ContainerRole role = ContainerRole::kApp;
};

// An unset uid matches any uid.
inline bool SameUid(std::string_view a, std::string_view b) {
  return a.empty() || b.empty() || a == b;
}

// What decides whether a disruption budget protects a pod. A pod with no status counts as ready.
enum class Health : uint8_t { kReady, kUnready, kPending };

// One DRA claim of a pod.
struct PodClaim {
  // "namespace/name". Empty for a claim that does not exist yet, and whose template stands in.
  std::string key;
  // It is made for this pod, so no other will use it.
  bool is_own = false;
  // Some device that could serve it is one that several nodes reach.
  bool is_wide = false;
  // It is known what it asks for, and some device in the cluster suits each of its requests.
  bool is_matched = true;
};

// One version of a pod. It never changes: an update makes a new one.
struct Pod {
  // "namespace/name".
  std::string key;
  std::string uid;
  PodMeta meta;
  // Init containers, then app containers.
  std::vector<Container> containers;
  Shape request;
  // Null for a pod that has none.
  Interned<PodConstraints> shared_constraints;
  std::vector<PodVolume> volumes;
  // In the order of its spec. The one for its extended resources is last.
  std::vector<PodClaim> claims;
  // If not empty, why it can go to no node until a DRA object changes or a selector is evaluated.
  std::string why_claims_not_ready;
  // Of its namespace and labels.
  size_t label_hash = 0;
  // What runs once the init containers have finished.
  Resources steady;
  absl::Time created = absl::InfiniteFuture();
  BatchSpec batch;
  // For a leader that waits, one of its followers as predicted. Null for most pods.
  std::shared_ptr<const Pod> follower;
  QuotaScopes scopes;
  bool bound = false;
  bool running = false;
  Health health = Health::kReady;
  bool terminating = false;
  // When a terminating pod's grace period ends.
  absl::Time grace_end = absl::InfiniteFuture();

  bool init_finished = false;
  // The kubelet will resize it once its node has the room. It counts at the larger size already.
  bool resize_is_deferred = false;
  // If not empty, what it asks for that only kube-scheduler can check.
  std::string unchecked;
  // If not empty, why the pod is not to be placed yet.
  std::string gated_because;
  // If not empty, what is malformed. The other fields then hold as much as could be read.
  std::string fault;
  // The fault may hide some of what the pod uses.
  bool size_unknown = false;
  // The fault may hide that the pod asks for cards.
  bool cards_unknown = false;

  std::string_view namespace_name() const { return NamespaceOfKey(key); }
  std::string_view name() const { return NameOfKey(key); }
  const PodConstraints& constraints() const {
    static const auto& none = *new PodConstraints();
    return shared_constraints.get() != nullptr ? *shared_constraints : none;
  }
  // Whether the devices that it gets can decide what a pod on another node may get.
  bool ClaimsReachOtherNodes() const {
    return std::ranges::any_of(claims, [](const PodClaim& c) { return !c.is_own || c.is_wide; });
  }
  bool IsSchedulable() const { return fault.empty() && gated_because.empty(); }
  bool CountsInSameQuotas(const Pod& other) const {
    return namespace_name() == other.namespace_name() && scopes == other.scopes;
  }
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_POD_H_
