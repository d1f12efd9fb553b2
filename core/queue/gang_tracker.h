#ifndef BERTH_CORE_QUEUE_GANG_TRACKER_H_
#define BERTH_CORE_QUEUE_GANG_TRACKER_H_

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "berth/v1/scheduler.pb.h"
#include "core/batch/cycle_context.h"
#include "core/batch/job.h"
#include "core/cache/cluster_state.h"
#include "core/cache/pod_table.h"
#include "core/kube/group_status.h"
#include "core/ledger/reservation.h"
#include "core/model/batch.h"
#include "core/queue/admission.h"
#include "core/queue/cluster.h"
#include "core/queue/queue_reporter.h"

namespace berth {

// Follows gangs over time, for their PodGroups' status and to find those that start only in part.
// It is history of a live engine that no question reads, so it is not part of `Cluster`.
class GangTracker {
 public:
  // Notes that the gang is this scheduler's, and why it cannot start. That is empty once it can.
  void SetObstacle(const std::string& gang, std::string obstacle);
  // Call when the gang's pods or its PodGroup have changed.
  void NoteChange(const std::string& gang) { changed_.insert(gang); }

  // For a pod that could not be bound and has given back `placement`. If its gang has started
  // without it, it is nominated there again, so that the gang can still come to its minimum.
  void NoteBindFailure(Placement placement, std::string_view failure, absl::Time now,
                       Cluster& cluster);

  // Admits PodGroups, proposes to evict the gangs that are stuck below their minimum, and adds the
  // statuses that differ from the objects' own. It visits only the gangs that have changed.
  void Update(PodLister& lister, absl::Time now, Cluster& cluster, v1::WatchResponse& response);

  // When `Update` next has work if nothing changes.
  absl::Time NextUpdate() const { return has_upkeep_ ? next_upkeep_ : absl::InfiniteFuture(); }
  // Whether a departure could let a PodGroup in.
  bool has_waiting_groups() const { return admission_.has_waiting(); }

 private:
  struct History {
    std::string obstacle;
    // By member, until it is bound or gone.
    absl::btree_map<std::string, std::string> failures;
    // How many members ran when the gang last had its minimum, or else 0.
    int32_t whole_with = 0;
    absl::Time partial_since = absl::InfiniteFuture();
    // The arrivals of the members that ran at the last check, sorted.
    std::vector<uint64_t> ran;

    // Checks are a while apart, so they can miss the moment between two runs of a gang in which
    // none of it runs. The new run must not inherit the old one's size or its time.
    void NoteRunning(std::vector<uint64_t> arrivals);
    // Of one member, or else empty.
    std::string DescribeFailure() const;
  };

  struct SentStatus {
    std::string gist;
    absl::Time at;
  };

  static bool IsStuck(const Gang& gang, PodLister& lister, absl::Time now,
                      const ClusterState& state, History& history);
  GroupFacts FactsOf(const std::string& key, const PodGroup& group, const PodTable& pods) const;
  void Report(const std::string& key, const ClusterState& state, absl::Time now,
              v1::WatchResponse& response);
  void CheckStuck(const std::string& key, PodLister& lister, absl::Time now, Cluster& cluster,
                  v1::WatchResponse& response);
  void ListAll(const ClusterState& state);

  absl::flat_hash_map<std::string, History> histories_;
  absl::flat_hash_map<std::string, SentStatus> sent_;
  // When to send each status again, in that order.
  std::deque<std::pair<absl::Time, std::string>> resends_;
  Admission admission_;
  QueueReporter queue_reporter_;
  // The gangs that have changed since the last update, and those to visit at the next upkeep.
  absl::flat_hash_set<std::string> changed_;
  absl::btree_set<std::string> due_;
  absl::Time next_upkeep_ = absl::InfinitePast();
  bool has_upkeep_ = true;
  bool has_listed_all_ = false;
};

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_GANG_TRACKER_H_
