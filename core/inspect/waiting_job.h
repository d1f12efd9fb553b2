#ifndef BERTH_CORE_INSPECT_WAITING_JOB_H_
#define BERTH_CORE_INSPECT_WAITING_JOB_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/time/time.h"
#include "core/batch/job.h"
#include "core/cache/cache_lister.h"
#include "core/cache/pod_table.h"
#include "core/model/pod.h"
#include "core/queue/cluster.h"

namespace berth {

// The pods of its gang that are pending and could be placed, in the order of arrival. For a lone
// pod, itself.
std::vector<const CachedPod*> PendingMembers(const Pod& pod, const PodTable& pods);

// The job of a pending pod that could be placed, and where it stands in line.
struct WaitingJob {
  // The pods and the cluster must outlive this.
  WaitingJob(const Pod& asked, Cluster& cluster, absl::Time now);
  WaitingJob(const WaitingJob&) = delete;
  WaitingJob& operator=(const WaitingJob&) = delete;

  const Pod& pod;
  CacheLister lister;
  const CycleContext context;
  // Null for a lone pod.
  const Gang* gang = nullptr;
  // Those that must start together: what its gang lacks, or else just the pod.
  std::vector<Member> members;
  // Whether its gang has less than its minimum, counting no nomination.
  bool needs_minimum = false;

  // The jobs that wait in its queue, in the order of their turns, and its position among them. That
  // is unset if it takes no turns.
  std::vector<Job> line;
  std::optional<size_t> position;

 private:
  void FindMembers(const Cluster& cluster);
  void FindLine(const Cluster& cluster);
};

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_WAITING_JOB_H_
