#include "core/queue/job_state.h"

#include <algorithm>

#include "core/queue/timers.h"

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
constexpr StateTraits kStates[] = {
    // state           queued members nominated starts timeout
    {kRefused,         false, false,  false,    false, kRefusedTimeout},
    {kExpected,        false, false,  false,    false, kExpectedTimeout},
    {kActive,          true,  true,   false,    false},
    {kUnresolvable,    true,  true,   false,    false},
    {kInLine,          true,  true,   false,    false},
    {kDeferred,        true,  false,  true,     false},
    {kProposed,        true,  false,  true,     false, kNominationTimeout},
    {kAwaitingVictims, true,  false,  true,     false, kNominationTimeout},
    {kNominated,       true,  false,  true,     true,  kNominationTimeout},
    {kStarting,        true,  false,  true,     true,  kNominationTimeout},
    {kDone},
};

constexpr Transition kTransitions[] = {
    {kRefused,         kRequeue,            kActive},
    {kRefused,         kTimedOut,           kDone},
    {kExpected,        kRequeue,            kActive},
    {kExpected,        kTimedOut,           kDone},

    {kActive,          kFoundUnresolvable,  kUnresolvable},
    {kActive,          kLinedUp,            kInLine},
    {kActive,          kDeferredForGang,    kDeferred},
    {kActive,          kScheduledForReview, kProposed},
    {kActive,          kScheduled,          kNominated},
    {kUnresolvable,    kRequeue,            kActive},

    {kInLine,          kRequeue,            kActive},
    {kInLine,          kCancelled,          kActive},
    {kInLine,          kPodGranted,         kActive},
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

static_assert(std::size(kStates) == static_cast<size_t>(kDone) + 1 &&
                  std::ranges::is_sorted(kStates, {}, &StateTraits::state),
              "kStates needs one row for each state, in their order");

}  // namespace

const StateTraits& TraitsOf(JobState state) { return kStates[static_cast<size_t>(state)]; }

std::optional<JobState> NextState(JobState state, JobEvent event) {
  for (const Transition& transition : kTransitions) {
    if (transition.from == state && transition.event == event) return transition.to;
  }
  return std::nullopt;
}

}  // namespace berth
