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
namespace {

// Whether a workload's later pods wait, and it has yet to use the cards that were promised for
// them. The minimum on its pods does not show that, as it counts only those that start together.
bool LacksFollowers(const Gang& gang, const ClusterState& state) {
  const CachedPods& members = state.pods.MembersOf(gang.key).unfinished;
  const auto waiting = std::ranges::find_if(members, [](const CachedPod* member) {
    return !member->bound() && member->pod->IsSchedulable() &&
           member->pod->batch.workload != nullptr;
  });
  if (waiting == members.end()) return false;
  const auto payer = state.queues().PayerFor(*(*waiting)->pod, state.ledger.queues());
  return payer && !payer->unused.empty() && std::ranges::max(payer->unused) > 0;
}

// Whether only a workload's first pods have run, and none with the role of `waiting`.
bool IsFirstToFollow(const Pod& waiting, const ClusterState& state) {
  const GangMembers& members = state.pods.MembersOf(waiting.batch.gang);
  return !members.succeeded_by_role.contains(waiting.batch.role) &&
         std::ranges::all_of(members.unfinished, [&](const CachedPod* member) {
           const BatchSpec& batch = member->pod->batch;
           if (batch.workload == nullptr) return false;
           const bool leads = batch.workload->followers > 0 || member->pod->request->cards.empty();
           return !member->bound() || (leads && batch.role != waiting.batch.role);
         });
}

}  // namespace

std::string GangTracker::History::DescribeFailure() const {
  if (failures.empty()) return "";
  const auto& [member, failure] = *failures.begin();
  return absl::StrCat("pod ", member, " could not be bound: ", failure);
}

void GangTracker::History::NoteRunning(std::vector<uint64_t> arrivals) {
  const auto ran_before = [&](uint64_t one) { return std::ranges::binary_search(ran, one); };
  if (std::ranges::none_of(arrivals, ran_before)) {
    whole_with = 0;
    partial_since = absl::InfiniteFuture();
  }
  std::ranges::sort(arrivals);
  ran = std::move(arrivals);
}

void GangTracker::SetObstacle(const std::string& gang, std::string obstacle) {
  const auto [history, is_new] = histories_.try_emplace(gang);
  if (is_new || history->second.obstacle != obstacle) due_.insert(gang);
  history->second.obstacle = std::move(obstacle);
}

void GangTracker::NoteBindFailure(Placement placement, std::string_view failure, absl::Time now,
                                  Cluster& cluster) {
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
  queue.Add({.pod = pod, .first_wait = now, .last_wait = now, .was_sent = true}, JobState::kActive,
            cluster.ledger);
  queue.AddNomination(
      gang.key,
      {Reservation(AllocationKind::kNominated, {std::move(placement)}), /*is_pinned=*/true},
      JobEvent::kScheduled, now, cluster.ledger);
}

void GangTracker::ListAll(const ClusterState& state) {
  if (std::exchange(has_listed_all_, true)) return;
  state.pod_groups.ForEach(
      [&](const std::string& key, const CachedPodGroup&) { changed_.insert(key); });
}

void GangTracker::Update(PodLister& lister, absl::Time now, Cluster& cluster,
                         v1::WatchResponse& response) {
  ListAll(cluster);
  // Pods may follow from an admission, so it is reported at once.
  absl::btree_set<std::string> urgent;
  for (const std::string& key : std::exchange(changed_, {})) {
    admission_.Refresh(key, cluster);
    const CachedPodGroup* cached = cluster.pod_groups.Find(key);
    (cached != nullptr && !WasAdmitted(cached->status) ? urgent : due_).insert(key);
  }
  for (std::string& key : admission_.Decide(cluster)) urgent.insert(std::move(key));
  has_upkeep_ = true;
  const bool is_upkeep = now >= next_upkeep_;
  if (is_upkeep) {
    next_upkeep_ = now + kGangUpkeepPeriod;
    for (; !resends_.empty() && resends_.front().first <= now; resends_.pop_front())
      due_.insert(std::move(resends_.front().second));
    urgent.merge(std::exchange(due_, {}));
  }
  for (const std::string& key : urgent) {
    CheckStuck(key, lister, now, cluster, response);
    Report(key, cluster, now, response);
  }
  if (is_upkeep)
    has_upkeep_ =
        queue_reporter_.Report(cluster, now, response) || !due_.empty() || !resends_.empty();
}

void GangTracker::CheckStuck(const std::string& key, PodLister& lister, absl::Time now,
                             Cluster& cluster, v1::WatchResponse& response) {
  const PodTable& pods = cluster.pods;
  const CachedPods& members = pods.MembersOf(key).unfinished;
  if (members.empty()) histories_.erase(key);
  // After a restart no cycle sees a gang that runs whole, but its size matters if it loses a node.
  const auto confined = std::ranges::find_if(
      members, [](const CachedPod* member) { return member->pod->batch.needs_domain; });
  if (confined != members.end() && !histories_.contains(key) &&
      lister.MissingFrom(lister.GangOf(*(*confined)->pod)).count() <= 0)
    histories_.try_emplace(key);
  const auto found = histories_.find(key);
  if (found == histories_.end()) return;
  History& history = found->second;
  absl::erase_if(history.failures, [&](const auto& failure) {
    const CachedPod* member = pods.Find(failure.first);
    return member == nullptr || member->bound();
  });
  const Gang& gang = lister.GangOf(*(*members.begin())->pod);
  // A member whose victims are leaving will soon have room.
  const auto awaits_victims = [&](const CachedPod* member) {
    const QueuedJob* job = member->bound() ? nullptr : cluster.queue.FindJobOf(member->pod->key);
    return job != nullptr && job->state == JobState::kAwaitingVictims;
  };
  if (std::ranges::any_of(members, awaits_victims)) history.partial_since = absl::InfiniteFuture();
  const bool is_stuck = IsStuck(gang, lister, now, cluster, history);
  if (history.partial_since != absl::InfiniteFuture()) due_.insert(key);
  if (!is_stuck) return;
  const std::string failure = history.DescribeFailure();
  const std::string lacking = lister.MissingFrom(gang).count() > 0
                                  ? absl::StrCat(gang.min_members, " members")
                                  : "later members";
  ProposeGangEviction(
      gang,
      absl::StrCat("released: gang ", key, " has not had its ", lacking, " bound after ",
                   absl::FormatDuration(cluster.settings().gang_start_timeout),
                   failure.empty() ? "" : "; ", failure),
      lister, now, cluster, response);
}

// Whether the gang has been below its minimum for too long, with some members running.
bool GangTracker::IsStuck(const Gang& gang, PodLister& lister, absl::Time now,
                          const ClusterState& state, History& history) {
  const absl::Duration timeout = state.settings().gang_start_timeout;
  MissingMembers missing(gang);
  std::vector<uint64_t> arrivals;
  bool any_waits = false;
  bool is_protected = false;
  // A member that waits for room in the domain of those that run.
  const Pod* confined = nullptr;
  const Pod* oldest_running = nullptr;
  absl::Time oldest_waiting = absl::InfiniteFuture();
  absl::Time newest_running = absl::InfinitePast();
  for (const CachedPod* member : state.pods.MembersOf(gang.key).unfinished) {
    const Pod& pod = *member->pod;
    if (!member->bound()) {
      any_waits = true;
      if (pod.IsSchedulable() && pod.batch.needs_domain) confined = &pod;
      oldest_waiting = std::min(oldest_waiting, pod.created);
    } else if (!lister.IsLeaving(pod)) {
      missing.Count(pod, 1);
      arrivals.push_back(member->arrival);
      if (oldest_running == nullptr || pod.created < oldest_running->created) oldest_running = &pod;
      is_protected |= !pod.batch.evictable || pod.batch.foreign;
      newest_running = std::max(newest_running, pod.created);
    }
  }
  const auto running = static_cast<int32_t>(arrivals.size());
  const bool any_runs = running > 0;
  history.NoteRunning(std::move(arrivals));
  // A gang that has run whole may be worth more than its room, so it is left to its owner.
  if (missing.count() <= 0) history.whole_with = running;
  // History is lost in a restart, but a much younger member shows that the gang ran without it. The
  // oldest tells with how many, unless it leaves that to a PodGroup, which may have grown since.
  const bool is_late = any_runs && any_waits && oldest_waiting > newest_running + timeout;
  int32_t had = history.whole_with;
  if (had == 0 && is_late) had = std::max(oldest_running->batch.gang_size, running);
  // But the members that run may tie the rest to a rack that has lost a node, or never had room. A
  // gang that has only grown still has all that it had.
  const bool has_lost = confined != nullptr && missing.count() > 0 &&
                        (running < had || IsFirstToFollow(*confined, state));
  const bool is_short = has_lost || (had == 0 && any_waits) || LacksFollowers(gang, state);
  const bool is_partial = is_short && any_runs && !is_protected && gang.fault.empty();
  history.partial_since =
      is_partial ? std::min(history.partial_since, now) : absl::InfiniteFuture();
  return now >= history.partial_since + timeout;
}

GroupFacts GangTracker::FactsOf(const std::string& key, const PodGroup& group,
                                const PodTable& pods) const {
  const GangMembers& members = pods.MembersOf(key);
  GroupFacts facts{
      .min_members = group.min_members, .succeeded = members.succeeded, .failed = members.failed};
  const Pod* gated = nullptr;
  for (const CachedPod* member : members.unfinished) {
    const Pod& pod = *member->pod;
    if (member->bound()) ++facts.bound;
    if (pod.running) ++facts.running;
    facts.has_own_member |= !pod.batch.foreign;
    if (!pod.gated_because.empty() && (gated == nullptr || pod.key < gated->key)) gated = &pod;
  }
  if (const auto history = histories_.find(key); history != histories_.end()) {
    facts.obstacle = history->second.obstacle;
    facts.failure = history->second.DescribeFailure();
  }
  // Such a pod never asks, so no cycle says why it waits.
  if (facts.obstacle.empty() && gated != nullptr &&
      facts.bound + facts.succeeded < group.min_members)
    facts.obstacle = absl::StrCat("pod ", gated->key, ": ", gated->gated_because);
  return facts;
}

void GangTracker::Report(const std::string& key, const ClusterState& state, absl::Time now,
                         v1::WatchResponse& response) {
  if (state.pod_groups.Find(key) == nullptr) {
    sent_.erase(key);
    return;
  }
  const CachedPodGroup& cached = *state.pod_groups.Find(key);
  if (!TakesStatus(cached.api_version)) return;
  GroupFacts facts = FactsOf(key, cached.group, state.pods);
  const std::string& refusal = admission_.RefusalOf(key);
  facts.admitted = refusal.empty();
  facts.has_used_min_resources = cached.has_used_min_resources;
  if (!refusal.empty()) facts.obstacle = refusal;
  if (!cached.group.fault.empty()) facts.obstacle = cached.group.fault;
  v1::PodGroupStatus status = StatusFor(cached.api_version, facts, cached.status, now);
  if (status.SerializeAsString() == cached.status.SerializeAsString()) {
    sent_.erase(key);
    return;
  }
  SentStatus latest{
      absl::StrCat(status.phase(), facts.bound >= facts.min_members ? "=" : "", facts.running, "/",
                   facts.succeeded, "/", facts.failed, facts.failure.empty() ? "" : "!",
                   facts.has_used_min_resources ? "+" : ""),
      now};
  SentStatus& last = sent_[key];
  if (last.gist == latest.gist && now < last.at + kStatusResendPeriod) return;
  last = std::move(latest);
  resends_.emplace_back(now + kStatusResendPeriod, key);

  v1::GroupUpdate& update = *response.add_group_updates();
  update.set_api_version(cached.api_version);
  update.set_namespace_(NamespaceOfKey(key));
  update.set_name(NameOfKey(key));
  *update.mutable_status() = std::move(status);
}

}  // namespace berth
