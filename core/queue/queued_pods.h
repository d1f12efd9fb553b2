#ifndef BERTH_CORE_QUEUE_QUEUED_PODS_H_
#define BERTH_CORE_QUEUE_QUEUED_PODS_H_

#include <memory>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "berth/v1/scheduler.pb.h"
#include "core/cache/cluster_state.h"
#include "core/cache/pod_table.h"
#include "core/ledger/ledger.h"
#include "core/model/pod.h"
#include "core/queue/cluster.h"
#include "core/queue/queued_job.h"

namespace berth {

// These keep the scheduling queue's pods in step with their callers and with the pod table.

// Starts or ends a watch. Either way the queue starts empty.
void SetWatched(bool watched, Cluster& cluster);

// These take jobs out of their lines: those with a pod that has changed, or all.
void WakeJobsOf(const v1::Changes& changes, Cluster& cluster);
void WakeAll(Cluster& cluster);
// For the pods that have been read again since the last call, after a change to DRA objects.
void WakeRereadPods(Cluster& cluster);

// Starts or renews a pod's wait.
void AddWait(std::shared_ptr<const Pod> pod, absl::flat_hash_set<std::string> except_nodes,
             absl::Time now, Cluster& cluster);

// Catches up with the pod's latest version. Returns whether it still waits.
bool Refresh(QueuedPod& queued, absl::Time now, const PodTable& pods);

// Does that for every job that takes part in cycles, and now and then for the rest. It removes the
// pods that wait no longer, and moves jobs between active and unresolvable.
void RefreshQueue(absl::Time now, Cluster& cluster);

// Gives `kTimedOut` to the jobs without a nomination whose state's timeout has passed.
void TimeOutJobs(absl::Time now, Cluster& cluster);

// Whether the pod may sit out cycles, as no departure could help it.
bool IsUnresolvable(const QueuedPod& queued, const ClusterState& state);

// Tells the pods of a job that its caller has turned down what their next plan must respect.
void ApplyVetoes(const v1::ReviewRequest& request, QueuedJob& job, const Ledger& ledger,
                 absl::Time now);

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_QUEUED_PODS_H_
