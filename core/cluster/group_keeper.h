#ifndef BERTH_CORE_CLUSTER_GROUP_KEEPER_H_
#define BERTH_CORE_CLUSTER_GROUP_KEEPER_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "berth/v1/scheduler.pb.h"
#include "core/batch/context.h"
#include "core/batch/group_status.h"
#include "core/batch/job.h"
#include "core/cluster/batch_objects.h"
#include "core/cluster/pods.h"

namespace berth {

// Looks after gangs over time: their PodGroups' status, and those that start only in part.
class GroupKeeper {
 public:
  // Both must outlive the keeper.
  GroupKeeper(const Pods& pods, const BatchObjects& objects) : pods_(pods), objects_(objects) {}

  // Notes that the gang is this scheduler's, and why it cannot start. That is empty once it can.
  void SetObstacle(const std::string& gang, std::string obstacle);
  // Notes why a member could not be bound, until it is bound or gone. Returns whether that is news.
  bool NoteFailure(const Pod& member, std::string_view failure);
  // Of one of the gang's members, or else empty.
  std::string DescribeFailure(std::string_view gang) const;
  void Clear();

  // Adds the statuses that differ from the groups' own.
  void UpdateStatuses(const Context& context, v1::WatchResponse& response);

  // The gangs that have been stuck below their minimum for too long, with some members running.
  std::vector<const Gang*> FindStuckGangs(const Context& context);

 private:
  struct History {
    std::string obstacle;
    // By member.
    absl::btree_map<std::string, std::string> failures;
    bool was_whole = false;
    absl::Time partial_since = absl::InfiniteFuture();
  };

  struct Sent {
    std::string gist;
    absl::Time at;
  };

  GroupFacts FactsOf(const std::string& key, const PodGroup& group) const;
  void Report(const std::string& key, const BatchObjects::KnownGroup& known,
              const GroupFacts& facts, absl::Time now, v1::WatchResponse& response);

  const Pods& pods_;
  const BatchObjects& objects_;
  absl::btree_map<std::string, History> histories_;
  absl::flat_hash_map<std::string, Sent> sent_;
};

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_GROUP_KEEPER_H_
