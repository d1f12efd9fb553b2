#ifndef BERTH_CORE_CACHE_CACHE_LISTER_H_
#define BERTH_CORE_CACHE_CACHE_LISTER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/time/time.h"
#include "core/batch/cycle_context.h"
#include "core/batch/job.h"
#include "core/cache/cluster_state.h"
#include "core/model/batch.h"
#include "core/model/copy_on_write.h"
#include "core/model/pod.h"

namespace berth {

// Lists the cluster's gangs and disruption budgets, for one cycle. No pod or object may change
// while it lives.
class CacheLister final : public PodLister {
 public:
  using Keys = CopyOnWrite<absl::flat_hash_set<std::string>>;

  // `victims` are the pods whose eviction has been proposed.
  explicit CacheLister(const ClusterState& state, Keys victims = {})
      : state_(state), victims_(std::move(victims)) {}

  const Gang& GangOf(const Pod& member) override;
  std::vector<const DisruptionBudget*> BudgetsOf(const Pod& pod) override;
  int32_t DisruptionsLeft(const DisruptionBudget& budget) override;
  bool IsLeaving(const Pod& pod) override {
    return pod.terminating || (!victims_->empty() && victims_->contains(pod.key));
  }
  absl::Time EarliestDue() override { return state_.pods.earliest_due(); }
  std::vector<AssignedPod> DeferredResizes() override;
  bool AllowsMoves(absl::Time now) override;
  std::vector<AssignedPod> ListReadyToGiveWay(absl::Time now) override;
  double RecentCards(std::string_view queue) override;

  // Adds the pod to its gang's job, or as a job of its own.
  Job& AddToJobs(Member member, std::vector<Job>& jobs);

 private:
  const ClusterState& state_;
  const Keys victims_;
  absl::node_hash_map<std::string, Gang> gangs_;
  absl::flat_hash_map<const Gang*, size_t> job_positions_;
  // For each budget, the victims that it does not count yet. Worked out on first use.
  std::optional<absl::flat_hash_map<const DisruptionBudget*, int32_t>> uncounted_;
};

}  // namespace berth

#endif  // BERTH_CORE_CACHE_CACHE_LISTER_H_
