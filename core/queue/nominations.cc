#include "core/queue/nominations.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "berth/v1/snapshot.pb.h"
#include "core/batch/domain_choice.h"
#include "core/batch/preemption_state.h"
#include "core/batch/queue_rules.h"
#include "core/cache/cache_lister.h"
#include "core/cache/claims.h"
#include "core/cache/describe.h"
#include "core/cache/pod_table.h"
#include "core/cache/usage_history.h"
#include "core/fit/quota_rules.h"
#include "core/kube/timestamp.h"
#include "core/ledger/allocation.h"
#include "core/ledger/ledger.h"
#include "core/model/node_rules.h"
#include "core/placement/as_planned.h"
#include "core/queue/job_state.h"
#include "core/queue/kept_places.h"
#include "core/queue/queued_pods.h"
#include "core/queue/scheduling_queue.h"
#include "core/queue/timers.h"

namespace berth {
namespace {

using Keys = absl::flat_hash_set<std::string_view>;

using Scope = ClusterRules::Scope;

// Which cluster rules to check when a nominated pod asks for its node. A pinned job's affinity and
// spread were checked for all its pods together, so they are not checked again.
Scope ScopeOf(const QueuedJob& job) {
  return job.nomination.is_pinned ? Scope::kAnyOrder : Scope::kAll;
}

// As `FindNominatedPlace`, whatever the state of the pod's job.
NominatedPlace FindPlace(const std::shared_ptr<const Pod>& pod, Scope scope, const Cluster& cluster,
                         Transaction& transaction) {
  const SchedulingQueue& queue = cluster.queue;
  const QueuedJob& job = *queue.FindJobOf(pod->key);
  const Placement& planned = *job.nomination.reservation.Find(pod->key);
  // These reservations are for room that running pods still use. Counting both would count that
  // room twice.
  const auto is_on_top = [&](const Occupant& other) {
    if (other.kind != AllocationKind::kNominated) return other.kind == AllocationKind::kStarving;
    const QueuedJob* owner = queue.FindJobOf(other.pod->key);
    return owner != &job && !MayStart(owner->state);
  };
  const auto fit = [&] {
    std::optional<Placement> placement =
        FitAsPlanned(pod, planned, cluster.settings(), cluster.ledger, scope);
    if (!placement) return placement;
    const Turn turn =
        KeepsToPlan(placement->allocation, planned.allocation) ? Turn::kPast : Turn::kNow;
    return CheckQueue(*pod, &*placement, cluster.queues(), cluster.ledger, turn) ? std::nullopt
                                                                                 : placement;
  };
  queue.IgnoreOwnReservations(*pod, transaction);
  transaction.Unreserve(planned.node, is_on_top);
  NominatedPlace place{.placement = fit(), .scope = scope};
  if (job.nomination.is_pinned) place.only_node = planned.node;
  if (place.placement ||
      (!cluster.queues().IsLimited(*pod, cluster.ledger.queues()) &&
       LimitingQuota(*pod, cluster.ledger).empty() && ClusterRules(*pod, cluster.ledger).empty()))
    return place;

  // A queue, a quota or a cluster rule counts such reservations on every node.
  const size_t before = transaction.size();
  for (NodeId node = 0; node < cluster.ledger.id_limit(); ++node) {
    if (cluster.ledger.headroom(node).has_reservations) transaction.Unreserve(node, is_on_top);
  }
  if (std::optional<Placement> placement = fit())
    return {std::move(placement), planned.node, place.scope};
  transaction.RollBackTo(before);
  return place;
}

// Each pod is tried beside the others' reservations, as it will be when it comes. Affinity and
// spread must not see those.
bool Fits(const QueuedJob& job, bool only_as_planned, Scope scope, Cluster& cluster) {
  Transaction transaction(cluster.ledger);
  std::vector<std::string> keys = job.nomination.order;
  std::erase_if(keys, [&](const std::string& key) { return !job.pods.contains(key); });
  if (keys.empty() && !job.pods.empty()) keys.push_back(job.pods.begin()->first);
  if (scope == Scope::kAll && std::ranges::any_of(job.pods, [](const auto& entry) {
        return entry.second.pod->constraints().DependsOnOrder();
      }))
    transaction.Unreserve(job.nomination.reservation);
  for (const std::string& key : keys) {
    std::optional<Placement> placement =
        FindPlace(job.pods.at(key).pod, scope, cluster, transaction).placement;
    if (!placement ||
        (only_as_planned &&
         !KeepsToPlan(placement->allocation, job.nomination.reservation.Find(key)->allocation)))
      return false;
    transaction.Add(placement->node, std::move(placement->allocation));
  }
  return true;
}

bool AllStillWait(QueuedJob& job, absl::Time now, const PodTable& pods) {
  return std::ranges::all_of(job.pods,
                             [&](auto& entry) { return Refresh(entry.second, now, pods); });
}

bool IsTerminating(const Pod& awaited, const PodTable& pods) {
  const CachedPod* cached = pods.Find(awaited.key);
  return cached != nullptr && cached->pod->terminating;
}

bool HasGone(const Pod& awaited, const PodTable& pods) {
  const CachedPod* cached = pods.Find(awaited.key);
  return cached == nullptr || !cached->bound() || !SameUid(cached->pod->uid, awaited.uid);
}

// Stops awaiting the pods that have gone. Returns whether the rest will go, and the nodes still
// admit the job's pods.
bool IsStillValid(JobId id, absl::Time now, Cluster& cluster) {
  cluster.queue.StopAwaiting(id, [&](const Pod& pod) {
    return HasGone(pod, cluster.pods) && !LeavesClaimsToClear(pod, cluster);
  });
  const Nomination& nomination = cluster.queue.job(id).nomination;
  // One may have been the victim of another nomination, which has ended since.
  const auto will_go = [&](const std::shared_ptr<const Pod>& pod) {
    if (HasGone(*pod, cluster.pods)) return true;
    const Pod& latest = *cluster.pods.Find(pod->key)->pod;
    return latest.terminating ? !IsStuckTerminating(latest, now)
                              : cluster.queue.victims()->contains(pod->key);
  };
  const auto is_admitted = [&](const Placement& placement) {
    // Its queue's node groups may have changed since it was planned.
    const CachedPod* latest = cluster.pods.Find(placement.allocation.pod->key);
    const Pod& pod = latest != nullptr ? *latest->pod : *placement.allocation.pod;
    return NodeAdmits(*pod.request, cluster.ledger.info(placement.node), nullptr);
  };
  return std::ranges::all_of(nomination.awaited, will_go) &&
         std::ranges::all_of(nomination.reservation.placements(), is_admitted);
}

// Whether room has come free in which the job could start now, without waiting for its victims.
bool FitsElsewhere(JobId id, absl::Time now, Cluster& cluster) {
  const std::pair room(cluster.departures, cluster.ledger.node_revision());
  QueuedJob& job = cluster.queue.job(id);
  if (std::exchange(job.nomination.room_seen, room) == room) return false;
  // A leader may fit alone, where its followers do not.
  const auto leads = [](const auto& entry) { return entry.second.pod->follower != nullptr; };
  if (std::ranges::any_of(job.pods, leads)) return false;
  CacheLister lister(cluster, cluster.queue.victims());
  std::vector<Job> jobs;
  for (const auto& [key, queued] : job.pods)
    lister.AddToJobs(queued.AsMember(), jobs).explain = false;
  Transaction transaction(cluster.ledger);
  transaction.Unreserve(job.nomination.reservation);
  const auto may_fit = [&](const Job& one) {
    Unit unit{.missing = MissingMembers(one.members.size())};
    for (const Member& member : one.members) unit.candidates.push_back(&member);
    return MayFitFreeRoom(cluster.ledger, unit, nullptr);
  };
  return jobs.size() == 1 && may_fit(jobs.front()) &&
         RunCycle(cluster.ContextFor(lister, now), jobs, CycleMode::kFreeRoomOnly)
             .unschedulable.empty();
}

std::optional<JobEvent> FindEvent(JobId id, const Keys& awaited_by_earlier, bool is_first,
                                  absl::Time now, Cluster& cluster) {
  const QueuedJob& job = cluster.queue.job(id);
  if (job.state == JobState::kDeferred || (!MayStart(job.state) && !IsStillValid(id, now, cluster)))
    return JobEvent::kCancelled;
  if (job.state == JobState::kAwaitingVictims) {
    // A job is planned on top of the earlier ones, so it awaits their victims too, often
    // needlessly.
    const auto& awaited = job.nomination.awaited;
    const bool own_have_gone = std::ranges::all_of(
        awaited, [&](const auto& pod) { return awaited_by_earlier.contains(pod->key); });
    if (own_have_gone && !job.pods.empty() && Fits(job, !awaited.empty(), Scope::kAll, cluster))
      return JobEvent::kVictimsGone;
    if (!awaited.empty() && FitsElsewhere(id, now, cluster)) return JobEvent::kCancelled;
    // Its cluster rules may count on an earlier job, on any node, that has yet to start.
    if (awaited.empty() &&
        (is_first || job.pods.empty() || !Fits(job, false, Scope::kNone, cluster)))
      return JobEvent::kCancelled;
  }
  return now - job.since > TimeoutOf(job, cluster.pods) ? std::optional(JobEvent::kTimedOut)
                                                        : std::nullopt;
}

absl::Duration TimePerMove(const Cluster& cluster) {
  return absl::Minutes(1) / cluster.settings().moves_per_minute;
}

void AddVictim(const Victim& victim, absl::Time now, Cluster& cluster, Nomination& nomination,
               v1::Proposal& proposal) {
  const std::shared_ptr<const Pod>& pod = victim.place.allocation.pod;
  nomination.awaited.push_back(pod);
  nomination.victims.insert(pod->key);
  v1::PastEviction& past = nomination.evictions.emplace_back();
  past.set_node(cluster.ledger.info(victim.place.node).name());
  *proposal.add_evictions() = *past.mutable_eviction() =
      DescribeEviction(*pod, victim.rule, victim.reason, now);
  if (IsMove(victim.rule))
    cluster.next_move = std::max(cluster.next_move, now) + TimePerMove(cluster);
}

}  // namespace

absl::Duration TimeoutOf(const QueuedJob& job, const PodTable& pods) {
  if (MayStart(job.state) && !job.nomination.is_pinned) return kUnpinnedTimeout;
  const auto is_terminating = [&](const auto& pod) { return IsTerminating(*pod, pods); };
  return job.state == JobState::kAwaitingVictims && !job.nomination.awaited.empty() &&
                 std::ranges::all_of(job.nomination.awaited, is_terminating)
             ? kTerminationTimeout
             : TraitsOf(job.state).timeout;
}

JobId Nominate(ScheduleResult result, absl::Time now, Cluster& cluster,
               v1::WatchResponse& response) {
  Nomination nomination{.room_seen = {cluster.departures, cluster.ledger.node_revision()}};
  v1::Proposal proposal;
  const auto await = [&](const std::shared_ptr<const Pod>& pod) {
    nomination.awaited.push_back(pod);
    *proposal.add_leaving() = RefTo(*pod);
  };
  std::ranges::for_each(result.also_awaits, await);
  for (const Victim& victim : result.victims) {
    if (victim.was_leaving) {
      await(victim.place.allocation.pod);
    } else {
      AddVictim(victim, now, cluster, nomination, proposal);
    }
  }

  const bool is_pinned = nomination.is_pinned = result.is_pinned || !nomination.awaited.empty();
  for (const Placement& place : result.places) {
    // A pod that must wait for victims hears so now, and the rest when they may start.
    cluster.queue.SetRetry(place.allocation.pod->key, !is_pinned || !nomination.awaited.empty());
    if (result.places.size() > 1) nomination.order.push_back(place.allocation.pod->key);
    if (!is_pinned) continue;
    v1::Placement& placement = *proposal.add_placements();
    *placement.mutable_pod() = RefTo(*place.allocation.pod);
    placement.set_node(cluster.ledger.info(place.node).name());
  }

  std::string gang = result.places.front().allocation.pod->batch.gang;
  nomination.reservation = Reservation(AllocationKind::kNominated, std::move(result.places));
  proposal.set_id(cluster.queue.AddNomination(
      std::move(gang), std::move(nomination),
      is_pinned ? JobEvent::kScheduledForReview : JobEvent::kScheduled, now, cluster.ledger));
  if (is_pinned) *response.add_proposals() = proposal;
  return proposal.id();
}

void ProposeEvictions(std::string gang, absl::Span<const Victim> victims, absl::Time now,
                      Cluster& cluster, v1::WatchResponse& response) {
  Nomination nomination;
  v1::Proposal proposal;
  for (const Victim& victim : victims) AddVictim(victim, now, cluster, nomination, proposal);
  if (nomination.victims.empty()) return;

  proposal.set_id(cluster.queue.AddNomination(std::move(gang), std::move(nomination),
                                              JobEvent::kScheduledForReview, now, cluster.ledger));
  *response.add_proposals() = std::move(proposal);
}

void ProposeGangEviction(const Gang& gang, std::string_view reason, PodLister& lister,
                         absl::Time now, Cluster& cluster, v1::WatchResponse& response) {
  for (const CachedPod* member : cluster.pods.MembersOf(gang.key).unfinished)
    cluster.queue.Withdraw(member->pod->key, cluster.ledger);

  std::vector<Victim> victims;
  for (const auto& [pod, node] : lister.Staying(gang)) {
    // The cycle that has just run may have made it a victim too.
    if (!pod->bound || cluster.queue.victims()->contains(pod->key)) continue;
    victims.push_back({.place = {node, cluster.ledger.info(node).allocations().at(pod)},
                       .reason = std::string(reason),
                       .rule = v1::Eviction::RULE_GANG_TIMEOUT});
  }
  ProposeEvictions(gang.key, victims, now, cluster, response);
}

bool Review(const v1::ReviewRequest& request, absl::Time now, Cluster& cluster) {
  SchedulingQueue& queue = cluster.queue;
  const JobId id = request.proposal_id();
  const JobState state = queue.HasJob(id) ? queue.job(id).state : JobState::kActive;
  // A repeat of an accepted review is accepted again.
  if (state == JobState::kAwaitingVictims || MayStart(state)) return true;
  if (state == JobState::kProposed) {
    QueuedJob& job = queue.job(id);
    const auto stands = [&](const v1::PastEviction& past) {
      return MayStillMove(past.eviction(), cluster);
    };
    // Evictions follow at once, so what has changed since the cycle must not wait for the next.
    if (AllStillWait(job, now, cluster.pods) && request.vetoes().empty() &&
        std::ranges::all_of(job.nomination.evictions, stands) && IsStillValid(id, now, cluster)) {
      for (v1::PastEviction& past : std::exchange(job.nomination.evictions, {})) {
        SetTimestamp(now, *past.mutable_time());
        cluster.usage.Edit().NoteEviction(past.eviction(), now);
        cluster.evictions.Edit().Add(std::move(past));
      }
      queue.Step(id, JobEvent::kAccepted, now, cluster.ledger);
      return true;
    }
    // Moves that are not made do not count against the rate, or against the job.
    for (const v1::PastEviction& past : job.nomination.evictions) {
      if (IsMove(past.eviction().rule())) cluster.next_move -= TimePerMove(cluster);
    }
    for (auto& [key, queued] : job.pods)
      queued.next_move_search = std::min(queued.next_move_search, now + kRescanPeriod);
    ApplyVetoes(request, job, cluster.ledger, now);
    queue.Step(id, JobEvent::kCancelled, now, cluster.ledger);
  }
  if (queue.is_watched) queue.contention.AwaitCycle();
  return false;
}

void AdvanceNominations(absl::Time now, Cluster& cluster) {
  SchedulingQueue& queue = cluster.queue;
  // Nominations end only after the loop, as each later one was planned on top of them.
  std::vector<std::pair<JobId, JobEvent>> ends;
  Keys awaited;
  bool is_first = true;
  for (const JobId id : queue.JobsIn(HasNomination)) {
    const std::optional<JobEvent> event = FindEvent(id, awaited, is_first, now, cluster);
    is_first &= event && *event != JobEvent::kVictimsGone;
    if (!event) {
      for (const std::shared_ptr<const Pod>& pod : queue.job(id).nomination.awaited)
        awaited.insert(pod->key);
    } else if (*event == JobEvent::kVictimsGone) {
      queue.Step(id, *event, now, cluster.ledger);
      for (const auto& [key, queued] : queue.job(id).pods) queue.SetRetry(key, true);
    } else {
      ends.emplace_back(id, *event);
    }
  }
  for (const auto& [id, event] : ends) queue.Step(id, event, now, cluster.ledger);
}

void RepeatNomination(const std::string& key, absl::Time now, Cluster& cluster) {
  const std::optional<JobId> id = cluster.queue.JobIdOf(key);
  if (!id || !MayStart(cluster.queue.job(*id).state)) return;
  const Nomination& nomination = cluster.queue.job(*id).nomination;
  QueuedPod& queued = cluster.queue.pod(key);
  // The caller may have sent this Wait before it was told to retry the pod.
  bool may_come =
      !queued.AsMember().RulesOut(cluster.ledger.info(nomination.reservation.Find(key)->node));
  if (may_come) {
    Transaction transaction(cluster.ledger);
    may_come = FindPlace(queued.pod, ScopeOf(cluster.queue.job(*id)), cluster, transaction)
                   .placement.has_value();
  }
  cluster.queue.SetRetry(key, may_come);
  if (may_come) return;
  if (nomination.is_pinned) queued.vetoes_lapse = now + kVetoLifetime;
  cluster.queue.Withdraw(key, cluster.ledger);
}

void CancelIfGangIsShort(const Pod& pod, Cluster& cluster) {
  SchedulingQueue& queue = cluster.queue;
  const std::optional<JobId> id = queue.JobIdOf(pod.key);
  if (!id) return;
  QueuedJob& job = queue.job(*id);
  const auto is_assigned = [](const CachedPod* member) { return member->assigned.has_value(); };
  if (!MayStart(job.state) || job.gang.empty() ||
      std::ranges::any_of(cluster.pods.MembersOf(job.gang).unfinished, is_assigned))
    return;

  CacheLister lister(cluster);
  const Gang& gang = lister.GangOf(pod);
  MissingMembers missing(gang);
  for (const Placement& placement : job.nomination.reservation.placements())
    missing.Count(*placement.allocation.pod, 1);
  if (AllStillWait(job, queue.last_cycle, cluster.pods) && missing.count() <= 0 &&
      Fits(job, false, ScopeOf(job), cluster))
    return;

  // A cycle would count the gang's other nominations, and make this one again at once.
  for (const JobId other : queue.JobsIn(HasNomination)) {
    if (other == *id || (queue.job(other).gang == gang.key && !queue.job(other).pods.empty())) {
      queue.Step(other, JobEvent::kCancelled, queue.last_cycle, cluster.ledger);
    }
  }
  queue.contention.AwaitCycle();
}

NominatedPlace FindNominatedPlace(const std::shared_ptr<const Pod>& pod, const Cluster& cluster,
                                  Transaction& transaction) {
  const QueuedJob* job = cluster.queue.FindJobOf(pod->key);
  if (job != nullptr && MayStart(job->state))
    return FindPlace(pod, ScopeOf(*job), cluster, transaction);
  cluster.queue.IgnoreOwnReservations(*pod, transaction);
  return {};
}

}  // namespace berth
