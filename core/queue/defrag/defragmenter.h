#ifndef BERTH_CORE_QUEUE_DEFRAG_DEFRAGMENTER_H_
#define BERTH_CORE_QUEUE_DEFRAG_DEFRAGMENTER_H_

#include <optional>
#include <vector>

#include "absl/time/time.h"
#include "absl/types/span.h"
#include "berth/v1/scheduler.pb.h"
#include "core/batch/cycle.h"
#include "core/model/pod.h"
#include "core/queue/cluster.h"

namespace berth {

// Moves pods for the first of the `refused` units that moves would start, and keeps places for
// their replacements. The units' pods must be active, and within their queue's share.
//
// If all the pods may move now, it returns the unit's result, which must be nominated at once. If
// some have yet to save, and the job is starving, it reserves their room and proposes the others.
std::optional<ScheduleResult> Defragment(absl::Span<const std::vector<const Pod*>> refused,
                                         absl::Time now, Cluster& cluster,
                                         v1::WatchResponse& response);

// The pods that `Defragment` would move for a unit, now or within about an hour.
struct PlannedMoves {
  std::vector<AssignedPod> pods;
  // Some may move only once they have saved.
  bool awaits_saves = false;
};
// It moves nothing.
PlannedMoves PreviewMoves(const std::vector<const Pod*>& unit, absl::Time now, Cluster& cluster);

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_DEFRAG_DEFRAGMENTER_H_
