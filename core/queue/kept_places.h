#ifndef BERTH_CORE_QUEUE_KEPT_PLACES_H_
#define BERTH_CORE_QUEUE_KEPT_PLACES_H_

#include <string_view>
#include <vector>

#include "absl/time/time.h"
#include "berth/v1/scheduler.pb.h"
#include "core/batch/cycle.h"
#include "core/batch/job.h"
#include "core/ledger/reservation.h"
#include "core/model/pod.h"
#include "core/queue/cluster.h"

namespace berth {

// These keep room for the replacements of pods that Berth moves. See `KeptPlace`.

inline bool IsMove(v1::Eviction::Rule rule) {
  return rule == v1::Eviction::RULE_DEFRAG || rule == v1::Eviction::RULE_BALANCE;
}

// `place` is that of the pod's predicted replacement.
void KeepPlace(const AssignedPod& moved, Placement place, absl::Time now, Cluster& cluster);

// Whether the pod may be a replacement that has not found its place yet.
bool HasKeptPlace(const Pod& pod, const Cluster& cluster);

// Whether the pod has found its place, and waits for pods to leave or for the rest of its gang. It
// takes no turn meanwhile, or it might evict others.
bool AwaitsKeptPlace(std::string_view key, const Cluster& cluster);

// False for a move whose pod no longer allows it, or has lost its place.
bool MayStillMove(const v1::Eviction& eviction, const Cluster& cluster);

// Frees the places that nobody will come for.
void ReleaseKeptPlaces(absl::Time now, Cluster& cluster);

// Matches waiting pods with places, and returns the jobs that can start on them. Those places are
// freed, so the results must be nominated at once. So are places that turn out not to suit.
std::vector<ScheduleResult> TakeKeptPlaces(absl::Time now, Cluster& cluster);

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_KEPT_PLACES_H_
