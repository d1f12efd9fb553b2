#ifndef BERTH_CORE_INSPECT_WAIT_REASONS_H_
#define BERTH_CORE_INSPECT_WAIT_REASONS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "berth/v1/plan.pb.h"
#include "berth/v1/refusal.pb.h"
#include "core/fit/cluster_rules.h"
#include "core/fit/quota_rules.h"
#include "core/ledger/sharing_terms.h"
#include "core/model/constraints.h"
#include "core/model/interned.h"
#include "core/model/pod.h"
#include "core/model/request.h"
#include "core/queue/cluster.h"

namespace berth {

// Why a valid, unassigned pod waits, if not for lack of room: a scheduling gate, its nomination,
// its gang, its queue or its turn. It changes no decision.
std::optional<v1::Refusal> FindWaitCause(const Pod& pod, const Cluster& cluster);

// Why a pod has no room yet, in brief.
struct WaitReason {
  static WaitReason Of(const v1::Refusal& refusal);
  static WaitReason Of(const v1::PlannedPod& planned);

  v1::Obstacle::Code code = v1::Obstacle::CODE_UNSPECIFIED;
  bool invalid = false;
  bool held = false;
  std::string text;
};

// Finds why pending pods wait. Explaining a lack of room scans every node, so similar pods share a
// cached reason. The more kinds of pod there are, the longer it is cached.
class WaitReasons {
 public:
  WaitReason Find(const Pod& pod, const Cluster& cluster, absl::Time now);

  void ForgetUnusedSince(absl::Time time);

 private:
  // A pod's constraints, the hash of its labels, and its claims.
  using RulesView = std::tuple<Interned<PodConstraints>, size_t, std::vector<std::string>>;
  // The last part has the keys of the DRA claims that it joins.
  using Signature = std::tuple<Shape, SharingTerms::View, QuotaView, std::optional<RulesView>,
                               std::vector<std::string>>;

  struct Entry {
    WaitReason reason;
    uint64_t changes = 0;
    absl::Time found = absl::InfinitePast();
    absl::Time used;
  };

  const WaitReason& FindCached(const Pod& pod, ClusterRules rules, const Cluster& cluster,
                               absl::Time now);

  absl::flat_hash_map<Signature, Entry> entries_;
};

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_WAIT_REASONS_H_
