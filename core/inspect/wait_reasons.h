#ifndef BERTH_CORE_INSPECT_WAIT_REASONS_H_
#define BERTH_CORE_INSPECT_WAIT_REASONS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "berth/v1/refusal.pb.h"
#include "core/fit/cluster_rules.h"
#include "core/fit/quota_rules.h"
#include "core/ledger/sharing_terms.h"
#include "core/model/constraints.h"
#include "core/model/interned.h"
#include "core/model/pod.h"
#include "core/model/request.h"
#include "core/placement/node_filter.h"
#include "core/queue/cluster.h"
#include "core/queue/diagnosis.h"

namespace berth {

// Why a pod has no room yet, in brief.
struct WaitReason {
  static WaitReason Of(const v1::Refusal& refusal);

  v1::Obstacle::Code code = v1::Obstacle::CODE_UNSPECIFIED;
  bool invalid = false;
  bool held = false;
  std::string text;
};

// Finds why pending pods wait. Explaining a lack of room scans every node, so similar pods share a
// cached reason. The more kinds of pod there are, the longer it is cached.
class WaitReasons {
 public:
  WaitReason Find(const Pod& pod, Cluster& cluster, Diagnoser& diagnoser, absl::Time now);

  void ForgetUnusedSince(absl::Time time);

 private:
  // A pod's constraints, the hash of its labels, and its claims.
  using RulesView = std::tuple<Interned<PodConstraints>, size_t, std::vector<std::string>>;
  // The last part has the keys of the DRA claims that it joins.
  using Signature = std::tuple<Shape, SharingTerms::View, QuotaView, std::optional<RulesView>,
                               std::vector<std::string>>;

  // The ledger's changes, the queues, and whether the cluster is watched.
  using Version = std::tuple<uint64_t, std::shared_ptr<const Queues>, bool>;
  // What else a diagnosis reads of a pod: its queue, whether it may evict, and its note.
  using Standing = std::tuple<std::string, bool, std::string>;

  struct Entry {
    std::shared_ptr<const NodeFilter::ScanResult> scan;
    Version version;
    absl::Time found;
    absl::Time used;
    absl::flat_hash_map<Standing, WaitReason> reasons;
  };

  Entry& Scan(const Pod& pod, ClusterRules rules, const Cluster& cluster, absl::Time now);

  absl::flat_hash_map<Signature, Entry> entries_;
};

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_WAIT_REASONS_H_
