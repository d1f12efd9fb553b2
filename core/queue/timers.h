#ifndef BERTH_CORE_QUEUE_TIMERS_H_
#define BERTH_CORE_QUEUE_TIMERS_H_

#include "absl/time/time.h"

namespace berth {

// Every timer of the scheduling queue. Those that users set are in `Settings`: `hold_room_after`,
// `gang_start_timeout`, `grant_lease` and `bind_grace`.

// How long a job may stay in a state.

// A refused pod calls Wait at once or never, and its refusal need not be kept for one that never
// does.
inline constexpr absl::Duration kRefusedTimeout = absl::Minutes(1);
// Nothing else starts meanwhile, so this is just long enough for a new leader to try each pod.
inline constexpr absl::Duration kExpectedTimeout = absl::Seconds(5);
// For a review, for victims to begin to terminate, and for pods to come for a pinned nomination.
// Each takes a healthy caller a moment.
inline constexpr absl::Duration kNominationTimeout = absl::Minutes(1);
// A nomination that is not pinned keeps only the pod's turn, so little is lost with it.
inline constexpr absl::Duration kUnpinnedTimeout = absl::Seconds(10);
// For victims that are terminating, if their grace period is longer. The job is then planned again.
inline constexpr absl::Duration kTerminationTimeout = absl::Minutes(5);

// A gang's members ask one by one. They wait until this long after the first for one that starts
// before them.
inline constexpr absl::Duration kMemberPatience = absl::Milliseconds(250);

// How long a fact about one pod stands.

// Twice the time after which kube-scheduler retries a pod, and so calls Wait again, whatever
// happens.
inline constexpr absl::Duration kWaitLifetime = absl::Minutes(10);
// The engine cannot see what made the caller veto a node, so it tries the node again after this.
inline constexpr absl::Duration kVetoLifetime = absl::Seconds(30);

// Room is kept for the replacement of a moved pod for this long after that pod has gone.
inline constexpr absl::Duration kReplacementTimeout = absl::Minutes(5);

// How often work is repeated.

// Work that visits every node for one pod: new numbers for its reason, or a search for nodes to
// reserve or pods to move.
inline constexpr absl::Duration kRescanPeriod = absl::Seconds(30);
// A starving job's nodes are chosen again, for changes that the ledger does not show, such as
// vetoes.
inline constexpr absl::Duration kReplanPeriod = absl::Seconds(10);
// Jobs that take no part in cycles are checked for edits, deletion and timeouts.
inline constexpr absl::Duration kSweepPeriod = absl::Seconds(2);
// A grant seldom helps a waiting pod, and grants come in bursts. So it starts no cycle itself, and
// one follows within this time.
inline constexpr absl::Duration kGrantDelay = absl::Milliseconds(500);
// New numbers for the reasons of a few jobs at a time, so that no cycle takes long.
inline constexpr absl::Duration kRescanPause = absl::Milliseconds(20);
inline constexpr int kRescansAtATime = 4;
// The statuses of Queues, and of PodGroups whose pods have changed, are worked out, and gangs are
// checked for being stuck.
inline constexpr absl::Duration kGangUpkeepPeriod = absl::Milliseconds(250);
// A PodGroup's status is sent again if the caller has not written it by then.
inline constexpr absl::Duration kStatusResendPeriod = absl::Seconds(5);

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_TIMERS_H_
