#include "core/queue/job_state.h"

namespace berth {
namespace {

using enum JobState;
using enum JobEvent;

struct Transition {
  JobState from;
  JobEvent event;
  JobState to;
};

// clang-format off
constexpr Transition kTransitions[] = {
    {kRefused,         kRequeue,            kActive},
    {kRefused,         kTimedOut,           kDone},
    {kExpected,        kRequeue,            kActive},
    {kExpected,        kTimedOut,           kDone},

    {kActive,          kFoundUnresolvable,  kUnresolvable},
    {kActive,          kScheduledAfterGang, kDeferred},
    {kActive,          kScheduledForReview, kProposed},
    {kActive,          kScheduled,          kNominated},
    {kUnresolvable,    kRequeue,            kActive},

    {kDeferred,        kCancelled,          kActive},
    {kProposed,        kAccepted,           kAwaitingVictims},
    {kProposed,        kCancelled,          kActive},
    {kProposed,        kTimedOut,           kActive},
    {kAwaitingVictims, kVictimsGone,        kNominated},
    {kAwaitingVictims, kCancelled,          kActive},
    {kAwaitingVictims, kTimedOut,           kActive},
    {kNominated,       kPodGranted,         kStarting},
    {kNominated,       kCancelled,          kActive},
    {kStarting,        kCancelled,          kActive},
    // Their caller has stopped asking, so another nomination would only keep the room from others.
    {kNominated,       kTimedOut,           kDone},
    {kStarting,        kTimedOut,           kDone},
};
// clang-format on

}  // namespace

std::optional<JobState> NextState(JobState state, JobEvent event) {
  for (const Transition& transition : kTransitions) {
    if (transition.from == state && transition.event == event) return transition.to;
  }
  return std::nullopt;
}

}  // namespace berth
