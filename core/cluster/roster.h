#ifndef BERTH_CORE_CLUSTER_ROSTER_H_
#define BERTH_CORE_CLUSTER_ROSTER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "core/batch/context.h"
#include "core/batch/job.h"
#include "core/cluster/batch_objects.h"
#include "core/cluster/pods.h"

namespace berth {

// The cluster's gangs and budgets as they stand, for one round. Nothing may be applied meanwhile.
class ClusterRoster final : public Roster {
 public:
  // `condemned` are the keys of the pods whose eviction has been proposed.
  ClusterRoster(const Pods& pods, const BatchObjects& objects,
                absl::flat_hash_set<std::string> condemned = {})
      : pods_(pods), objects_(objects), condemned_(std::move(condemned)) {}

  const Gang& GangOf(const Pod& member) override;
  std::vector<const DisruptionBudget*> BudgetsOf(const Pod& pod) override;
  int32_t DisruptionsLeft(const DisruptionBudget& budget) override;
  bool IsLeaving(const Pod& pod) override {
    return pod.terminating || (!condemned_.empty() && condemned_.contains(pod.key));
  }
  absl::Time EarliestDue() override { return pods_.earliest_due(); }

  // Adds the pod to its gang's job, or as a job of its own.
  Job& AddToJobs(Member member, std::vector<Job>& jobs);

 private:
  const Pods& pods_;
  const BatchObjects& objects_;
  absl::flat_hash_set<std::string> condemned_;
  absl::node_hash_map<std::string, Gang> gangs_;
  absl::flat_hash_map<const Gang*, size_t> job_positions_;
  // Counted on first use.
  std::optional<absl::flat_hash_map<const DisruptionBudget*, int32_t>> unheard_of_;
};

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_ROSTER_H_
