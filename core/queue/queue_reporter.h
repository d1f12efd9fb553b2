#ifndef BERTH_CORE_QUEUE_QUEUE_REPORTER_H_
#define BERTH_CORE_QUEUE_QUEUE_REPORTER_H_

#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "berth/v1/scheduler.pb.h"
#include "core/cache/cluster_state.h"

namespace berth {

// Keeps status.allocated of each Queue object up to date. Volcano's webhook reads it to decide
// whether a queue may get children.
class QueueReporter {
 public:
  // Adds the statuses that differ from the Queues' own. Returns whether any still does.
  bool Report(const ClusterState& state, absl::Time now, v1::WatchResponse& response);

 private:
  // By queue, the last amounts sent and when.
  absl::flat_hash_map<std::string, std::pair<Amounts, absl::Time>> sent_;
};

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_QUEUE_REPORTER_H_
