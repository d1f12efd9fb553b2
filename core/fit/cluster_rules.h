#ifndef BERTH_CORE_FIT_CLUSTER_RULES_H_
#define BERTH_CORE_FIT_CLUSTER_RULES_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "absl/types/span.h"
#include "core/fit/domain_counts.h"
#include "core/fit/pod_affinity.h"
#include "core/fit/topology_spread.h"
#include "core/fit/volume_rules.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/ledger/pod_index.h"
#include "core/model/constraints.h"
#include "core/model/obstacles.h"
#include "core/model/pod.h"

namespace berth {

// The rules that depend on more than a pod's shape and one node's load: host ports, pod affinity,
// topology spread and volumes. No cached score includes them. Their counts are made once for a
// decision, as in kube-scheduler's PreFilter, so the ledger must not change while they are in use.
class ClusterRules {
 public:
  enum class Scope : uint8_t {
    kAll,
    // Without affinity and spread, whose answers depend on the order in which pods start. It is for
    // the members of a gang, which were checked in the planned order and may come in any other.
    kAnyOrder,
    kNone,
  };

  // The pods and volumes of a cluster that has drained for a job, in place of the ledger's.
  struct Future {
    PodIndex pods;
    VolumeLedger volumes;
  };

  // No rules.
  ClusterRules() = default;
  // The arguments must outlive this. With `future`, only its pods count against the pod for
  // anti-affinity and spread, and they count beside the ledger's for affinity.
  ClusterRules(const Pod& pod, const Ledger& ledger, Scope scope = Scope::kAll,
               const Future* future = nullptr);

  // Whether it can refuse no node.
  bool empty() const { return rules_ == nullptr; }
  // If not empty, why it refuses every node, whatever the other pods do.
  std::string_view why_not_ready() const { return not_ready().subject; }
  FitFailure not_ready() const;
  // Whether the pod may need `other` to stay, for its affinity.
  bool MayNeed(const Pod& other) const {
    return !empty() && rules_->affinity && rules_->affinity->IsMetBy(other);
  }

  // The rules that no eviction can get the pod past. A refusal adds its reason to `obstacles`,
  // unless that is null.
  bool Admit(const NodeInfo& info, Obstacles* obstacles) const {
    return empty() || rules_->Admit(info, obstacles);
  }
  // The others. `info` may be a copy of a node, with `gone` taken off it.
  bool Allow(const NodeInfo& info, Departures gone, Obstacles* obstacles) const {
    return empty() || rules_->Allow(info, gone, obstacles);
  }

 private:
  struct Rules {
    bool Admit(const NodeInfo& info, Obstacles* obstacles) const;
    bool Allow(const NodeInfo& info, Departures gone, Obstacles* obstacles) const;

    absl::Span<const HostPort> ports;
    AntiAffinityRule anti_affinity;
    std::string why_claims_not_ready;
    std::optional<PodAffinityRule> affinity;
    std::optional<SpreadRule> spread;
    std::optional<VolumeRules> volumes;
  };

  std::unique_ptr<Rules> rules_;
};

// The refusal of a pod that waits for one of its volume claims or DRA claims, if it does.
std::optional<v1::Refusal> CheckClaims(const Pod& pod, const Ledger& ledger);

}  // namespace berth

#endif  // BERTH_CORE_FIT_CLUSTER_RULES_H_
