#ifndef BERTH_CORE_QUEUE_JOB_STATE_H_
#define BERTH_CORE_QUEUE_JOB_STATE_H_

#include <cstdint>
#include <optional>

namespace berth {

// Where a job stands. docs/concepts.md has the diagram.
enum class JobState : uint8_t {
  // Its pod has been refused, and has not called Wait yet.
  kRefused,
  // Its pod is of a gang that was partly assigned when the watcher came, and has not called Wait
  // yet. Nothing starts meanwhile, or the gang's room would go to whoever is asked about first.
  kExpected,

  // It takes a turn in every scheduling cycle.
  kActive,
  // No departure could help it, so it takes no turns until a node changes.
  kUnresolvable,

  // From here on it has a nomination.

  // It is beyond its gang's minimum, and the minimum has not started. This lasts one cycle.
  kDeferred,
  // The caller has been asked to review its nodes and its victims.
  kProposed,
  // The caller has agreed, and pods in its way have yet to leave.
  kAwaitingVictims,
  // Its room is free, and its pods have been told to come for it.
  kNominated,
  // One of its pods has been granted, so the others keep their places whatever becomes of each
  // other.
  kStarting,

  // It is forgotten. No stored job is in this state.
  kDone,
};

enum class JobEvent : uint8_t {
  // One of its pods has called Wait, or a node has changed.
  kRequeue,
  // A cycle has found that no departure could help.
  kFoundUnresolvable,
  // A cycle has found it nodes, and these say what is needed before it starts.
  kScheduledAfterGang,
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

// Whether the job's pods have called Wait.
inline bool IsQueued(JobState state) { return state >= JobState::kActive; }
inline bool HasNomination(JobState state) { return state >= JobState::kDeferred; }
// Whether the job's pods may take their places now.
inline bool MayStart(JobState state) { return state >= JobState::kNominated; }

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_JOB_STATE_H_
