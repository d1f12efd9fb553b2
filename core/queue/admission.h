#ifndef BERTH_CORE_QUEUE_ADMISSION_H_
#define BERTH_CORE_QUEUE_ADMISSION_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "core/cache/cluster_state.h"

namespace berth {

// Decides which PodGroups leave the phase Pending, after which Volcano's controller makes their
// pods. A group is admitted once its queue has room for its minResources, beside those of the
// admitted groups of no lower priority that have not started, or once it could evict for that room.
class Admission {
 public:
  // Call when the group or its pods have changed.
  void Refresh(const std::string& key, const ClusterState& state);

  // Decides again if it may have to, and returns the groups whose refusal has changed.
  std::vector<std::string> Decide(const ClusterState& state);

  // Empty for a group that is admitted.
  const std::string& RefusalOf(const std::string& key) const;
  bool has_waiting() const { return waiting_ > 0; }

 private:
  // By priority, then admitted groups first, then by age.
  using Rank = std::tuple<int64_t, bool, uint64_t>;

  // A group that has not been admitted, or has minResources and has not started.
  struct Entry {
    std::string key;
    std::string queue;
    QueueAmounts least;
    std::string refusal;
  };

  absl::btree_map<Rank, Entry> entries_;
  absl::flat_hash_map<std::string, Rank> ranks_;
  int64_t waiting_ = 0;
  // What the last decision rested on. Unset if a gang has changed since.
  std::optional<std::tuple<uint64_t, Revision, std::shared_ptr<const Queues>>> decided_at_;
};

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_ADMISSION_H_
