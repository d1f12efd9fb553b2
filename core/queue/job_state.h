#ifndef BERTH_CORE_QUEUE_JOB_STATE_H_
#define BERTH_CORE_QUEUE_JOB_STATE_H_

#include <cstdint>
#include <optional>

#include "absl/time/time.h"

namespace berth {

// Where a job stands. docs/concepts.md has the diagram.
enum class JobState : uint8_t {
  // Its pod has been refused, and has not called Wait yet.
  kRefused,
  // A new leader found its gang partly assigned, and its pod has not called Wait yet. Nothing
  // starts meanwhile, so that no other pod takes the gang's room.
  kExpected,

  // It takes a turn in every scheduling cycle.
  kActive,
  // No departure could help it, so it takes no turns until a node changes.
  kUnresolvable,
  // It found no room, and stands in a line of jobs like it. It takes a turn when it is first, when
  // one of its pods or its PodGroup changes, and now and then for a new reason.
  kInLine,
  // In the next five it has a nomination.

  // It is beyond its gang's minimum, and the minimum has not started. This lasts one cycle.
  kDeferred,
  // The caller has been asked to review its nodes and its victims.
  kProposed,
  // The caller has agreed, and pods in its way have yet to leave.
  kAwaitingVictims,
  // Its room is free, and its pods have been told to come for it.
  kNominated,
  // One of its pods has been granted. From now on, losing one pod does not cancel the others.
  kStarting,

  // It is forgotten. No stored job is in this state, which must be the last.
  kDone,
};

enum class JobEvent : uint8_t {
  // One of its pods has called Wait, or a cycle has not found it unresolvable.
  kRequeue,
  // A cycle has found that no departure could help.
  kFoundUnresolvable,
  // A cycle has refused all its pods, and none of its gang is assigned.
  kLinedUp,
  // A cycle has found it nodes, and these say what is needed before it starts.
  kDeferredForGang,
  kScheduledForReview,
  kScheduled,
  kAccepted,
  kVictimsGone,
  kPodGranted,
  // Its nomination no longer holds, as after a veto or the loss of a node or a member.
  kCancelled,
  kTimedOut,
};

// Nothing if the event does not concern a job in this state.
std::optional<JobState> NextState(JobState state, JobEvent event);

// What being in a state means. job_state.cc has a row for each.
struct StateTraits {
  JobState state = JobState::kDone;
  // Its pods have called Wait.
  bool is_queued = false;
  // It is the one job that the waiting members of its gang join.
  bool takes_members = false;
  bool has_nomination = false;
  // Its pods may take their nominated places now.
  bool may_start = false;
  // After this it gets `kTimedOut`: from `RefreshQueue`, or with a nomination from
  // `AdvanceNominations`.
  absl::Duration timeout = absl::InfiniteDuration();
};

const StateTraits& TraitsOf(JobState state);

inline bool IsQueued(JobState state) { return TraitsOf(state).is_queued; }
inline bool HasNomination(JobState state) { return TraitsOf(state).has_nomination; }
inline bool MayStart(JobState state) { return TraitsOf(state).may_start; }

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_JOB_STATE_H_
