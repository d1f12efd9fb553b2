#include "core/queue/gang_tracker.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "berth/v1/batch.pb.h"
#include "core/batch/queues.h"
#include "core/cache/cache_lister.h"
#include "core/ledger/allocation.h"
#include "core/model/object_key.h"
#include "core/model/pod.h"
#include "core/queue/job_state.h"
#include "core/queue/nominations.h"
#include "core/queue/queued_job.h"
#include "core/queue/scheduling_queue.h"
#include "core/queue/timers.h"

namespace berth {

std::string GangTracker::History::DescribeFailure() const {
  if (failures.empty()) return "";
  const auto& [member, failure] = *failures.begin();
  return absl::StrCat("pod ", member, " could not be bound: ", failure);
}

void GangTracker::NoteBindFailure(Placement placement, std::string_view failure, Cluster& cluster) {
  const std::shared_ptr<const Pod> pod = placement.allocation.pod;
  SchedulingQueue& queue = cluster.queue;
  if (!queue.is_watched || pod->batch.gang.empty()) return;
  const bool is_first =
      histories_[pod->batch.gang].failures.insert_or_assign(pod->key, std::string(failure)).second;
  CacheLister lister(cluster, queue.victims());
  const Gang& gang = lister.GangOf(*pod);
  // The others' binds may still be on their way, but a gang none of whose binds work keeps nothing.
  const bool has_started =
      std::ranges::any_of(lister.Staying(gang),
                          [&](const AssignedPod& member) { return is_first || member.pod->bound; });
  const QueuedJob* job = queue.FindJobOf(pod->key);
  if (!has_started || lister.MissingFrom(gang).count() <= 0 ||
      (job != nullptr && HasNomination(job->state)))
    return;

  // The caller is not told to retry the pod, or a bind that keeps failing would skip its caller's
  // backoff.
  queue.Remove(pod->key, cluster.ledger);
  queue.Add(
      {.pod = pod, .first_wait = queue.last_cycle, .last_wait = queue.last_cycle, .was_sent = true},
      JobState::kActive, cluster.ledger);
  queue.AddNomination(
      gang.key,
      {Reservation(AllocationKind::kNominated, {std::move(placement)}), /*is_pinned=*/true},
      JobEvent::kScheduled, queue.last_cycle, cluster.ledger);
}

void GangTracker::Update(PodLister& lister, absl::Time now, Cluster& cluster,
                         v1::WatchResponse& response) {
  if (now < next_update_) return;
  next_update_ = now + kGangUpkeepPeriod;
  const PodTable& pods = cluster.pods;
  absl::erase_if(histories_,
                 [&](const auto& entry) { return pods.MembersOf(entry.first).unfinished.empty(); });
  for (auto& [key, history] : histories_) {
    absl::erase_if(history.failures, [&](const auto& failure) {
      const CachedPod* member = pods.Find(failure.first);
      return member == nullptr || member->bound();
    });
    const Gang& gang = lister.GangOf(*(*pods.MembersOf(key).unfinished.begin())->pod);
    if (!IsStuck(gang, lister, now, cluster, history)) continue;
    const std::string failure = history.DescribeFailure();
    ProposeGangEviction(gang,
                        absl::StrCat("released: gang ", key, " has not had its ", gang.min_members,
                                     " members bound after ",
                                     absl::FormatDuration(cluster.settings().gang_start_timeout),
                                     failure.empty() ? "" : "; ", failure),
                        lister, now, cluster, response);
  }
  UpdateStatuses(now, cluster, response);
}

// Whether the gang has been below its minimum for too long, with some members running.
bool GangTracker::IsStuck(const Gang& gang, PodLister& lister, absl::Time now,
                          const ClusterState& state, History& history) {
  const absl::Duration timeout = state.settings().gang_start_timeout;
  MissingMembers missing(gang);
  bool any_runs = false;
  bool any_waits = false;
  bool is_protected = false;
  absl::Time oldest_waiting = absl::InfiniteFuture();
  absl::Time newest_running = absl::InfinitePast();
  for (const CachedPod* member : state.pods.MembersOf(gang.key).unfinished) {
    const Pod& pod = *member->pod;
    if (!member->bound()) {
      any_waits = true;
      oldest_waiting = std::min(oldest_waiting, pod.created);
    } else if (!lister.IsLeaving(pod)) {
      missing.Count(pod, 1);
      any_runs = true;
      is_protected |= !pod.batch.evictable || pod.batch.foreign;
      newest_running = std::max(newest_running, pod.created);
    }
  }
  // History is lost in a restart, but a much younger member shows that it replaces one that ran.
  any_waits &= oldest_waiting <= newest_running + timeout;
  // A gang that has run whole may be worth more than its room, so it is left to its owner.
  history.was_whole = any_runs && (history.was_whole || missing.count() <= 0);
  const bool is_partial =
      !history.was_whole && any_runs && any_waits && !is_protected && gang.fault.empty();
  history.partial_since =
      is_partial ? std::min(history.partial_since, now) : absl::InfiniteFuture();
  return now >= history.partial_since + timeout;
}

GroupFacts GangTracker::FactsOf(const std::string& key, const PodGroup& group,
                                const PodTable& pods) const {
  const GangMembers& members = pods.MembersOf(key);
  GroupFacts facts{
      .min_members = group.min_members, .succeeded = members.succeeded, .failed = members.failed};
  for (const CachedPod* member : members.unfinished) {
    if (member->bound()) ++facts.bound;
    if (member->pod->running) ++facts.running;
  }
  if (const auto history = histories_.find(key); history != histories_.end()) {
    facts.obstacle = history->second.obstacle;
    facts.failure = history->second.DescribeFailure();
  }
  return facts;
}

void GangTracker::Report(const std::string& key, const CachedPodGroup& cached,
                         const GroupFacts& facts, absl::Time now, v1::WatchResponse& response) {
  v1::PodGroupStatus status = StatusFor(cached.api_version, facts, cached.status, now);
  if (status.SerializeAsString() == cached.status.SerializeAsString()) {
    sent_.erase(key);
    return;
  }
  SentStatus latest{absl::StrCat(status.phase(), facts.running, "/", facts.succeeded, "/",
                                 facts.failed, facts.failure.empty() ? "" : "!"),
                    now};
  SentStatus& last = sent_[key];
  if (last.gist == latest.gist && now < last.at + kStatusResendPeriod) return;
  last = std::move(latest);

  v1::GroupUpdate& update = *response.add_group_updates();
  update.set_api_version(cached.api_version);
  update.set_namespace_(NamespaceOfKey(key));
  update.set_name(NameOfKey(key));
  *update.mutable_status() = std::move(status);
}

void GangTracker::UpdateStatuses(absl::Time now, const ClusterState& state,
                                 v1::WatchResponse& response) {
  absl::erase_if(sent_,
                 [&](const auto& entry) { return state.FindPodGroup(entry.first) == nullptr; });
  std::vector<std::tuple<bool, int64_t, uint64_t, const std::string*, const CachedPodGroup*>>
      in_order;
  state.pod_groups.ForEach([&](const std::string& key, const CachedPodGroup& cached) {
    in_order.emplace_back(!WasAdmitted(cached.status), -int64_t{cached.group.priority.value_or(0)},
                          cached.arrival, &key, &cached);
  });
  std::ranges::sort(in_order);

  const Queues& queues = state.queues();
  // By queue, what its admitted groups have yet to take.
  std::vector<Amounts> promised;
  for (const auto& [is_new, priority, arrival, key, cached] : in_order) {
    const PodGroup& group = cached->group;
    const std::string_view queue_name = group.queue.empty() ? kDefaultQueue : group.queue;
    GroupFacts facts = FactsOf(*key, group, state.pods);
    std::string refusal =
        group.fault.empty() ? queues.WhyClosed(queue_name, NamespaceOfKey(*key)) : group.fault;
    if (refusal.empty() && facts.bound + facts.succeeded + facts.failed == 0) {
      const QueueId queue = *queues.Find(queue_name);
      const Amounts wanted = queues.Measure(group.min_resources, 0);
      if (const auto excess =
              is_new ? queues.FindExcess(queue, wanted, wanted, state.ledger.queues(), promised)
                     : std::nullopt) {
        refusal = excess->reason;
      } else {
        queues.Promise(queue, wanted, promised);
      }
    }
    facts.admitted = refusal.empty() || !is_new;
    if (!refusal.empty()) facts.obstacle = std::move(refusal);
    Report(*key, *cached, facts, now, response);
  }
}

}  // namespace berth
