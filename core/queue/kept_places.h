#ifndef BERTH_CORE_QUEUE_KEPT_PLACES_H_
#define BERTH_CORE_QUEUE_KEPT_PLACES_H_

#include <vector>

#include "absl/time/time.h"
#include "core/batch/cycle.h"
#include "core/batch/job.h"
#include "core/ledger/reservation.h"
#include "core/model/pod.h"
#include "core/queue/cluster.h"

namespace berth {

// These keep room for the replacements of pods that Berth moves. See `KeptPlace`.

// `place` is that of the pod's predicted replacement.
void KeepPlace(const AssignedPod& moved, Placement place, absl::Time now, Cluster& cluster);

// Whether the pod may be a replacement that has not found its place yet.
bool HasKeptPlace(const Pod& pod, const Cluster& cluster);

// Frees the places that nobody will come for.
void ReleaseKeptPlaces(absl::Time now, Cluster& cluster);

// Matches waiting pods with places, and returns the jobs that can start on them. Those places are
// freed, so the results must be nominated at once.
std::vector<ScheduleResult> TakeKeptPlaces(absl::Time now, Cluster& cluster);

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_KEPT_PLACES_H_
