#ifndef BERTH_CORE_FIT_POD_AFFINITY_H_
#define BERTH_CORE_FIT_POD_AFFINITY_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "berth/v1/refusal.pb.h"
#include "core/fit/domain_counts.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/ledger/pod_index.h"
#include "core/model/obstacles.h"
#include "core/model/pod.h"

namespace berth {

// Whether `other` matches all the terms of the pod's required affinity, as one pod must.
bool MeetsAffinity(const Pod& pod, const Pod& other, const Ledger& ledger);

// Whether `other`, by starting, could get the pod past its required affinity or spread.
bool CountsOn(const Pod& pod, const Pod& other, const Ledger& ledger);

// One pod's required affinity, as in kube-scheduler's InterPodAffinity.
class PodAffinityRule {
 public:
  // Counts the pods of `ledger`, and those of `planned` unless that is null. The pod and the ledger
  // must outlive this.
  PodAffinityRule(const Pod& pod, const Ledger& ledger, const PodIndex* planned);

  bool IsMetBy(const Pod& other) const { return MeetsAffinity(pod_, other, ledger_); }
  bool Check(const NodeInfo& info, Departures gone, Obstacles* obstacles) const;

 private:
  const Pod& pod_;
  const Ledger& ledger_;
  bool matches_itself_;
  std::vector<DomainCounts> matches_;
  std::string description_;
};

// Required anti-affinity in both directions: the pod's own, and that of other pods to it.
class AntiAffinityRule {
 public:
  // Counts the pods of `pods`. The arguments must outlive this.
  AntiAffinityRule(const Pod& pod, const Ledger& ledger, const PodIndex& pods);

  // Whether it can refuse no node.
  bool empty() const { return avoided_.empty() && avoiding_.empty(); }
  bool Check(const NodeInfo& info, Departures gone, Obstacles* obstacles) const;

 private:
  // How many of the terms of `owner` with this topology key select `target`.
  int CountTerms(const Pod& owner, const std::string& key, const Pod& target) const;
  bool IsClear(const DomainCounts& counts, const NodeInfo& info, Departures gone,
               v1::Obstacle::Code code, absl::FunctionRef<int(const Pod&)> count_terms,
               Obstacles* obstacles) const;

  const Pod& pod_;
  const Ledger& ledger_;
  // A pod counts once for each term that it is part of.
  std::vector<DomainCounts> avoided_;
  std::vector<DomainCounts> avoiding_;
};

}  // namespace berth

#endif  // BERTH_CORE_FIT_POD_AFFINITY_H_
