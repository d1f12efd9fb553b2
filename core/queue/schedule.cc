#include "core/queue/schedule.h"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <iterator>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "berth/v1/refusal.pb.h"
#include "berth/v1/state.pb.h"
#include "core/batch/cycle.h"
#include "core/batch/job.h"
#include "core/batch/progress.h"
#include "core/cache/cache_lister.h"
#include "core/cache/pod_table.h"
#include "core/fit/cluster_rules.h"
#include "core/fit/pod_affinity.h"
#include "core/ledger/allocation.h"
#include "core/ledger/ledger.h"
#include "core/ledger/reservation.h"
#include "core/model/obstacles.h"
#include "core/model/pod.h"
#include "core/queue/defrag/defragmenter.h"
#include "core/queue/diagnosis.h"
#include "core/queue/job_state.h"
#include "core/queue/kept_places.h"
#include "core/queue/next_cycle.h"
#include "core/queue/nominations.h"
#include "core/queue/pre_enqueue.h"
#include "core/queue/queued_job.h"
#include "core/queue/queued_pods.h"
#include "core/queue/recovery.h"
#include "core/queue/scheduling_queue.h"
#include "core/queue/timers.h"

namespace berth {
namespace {

using v1::Obstacle;
using Status = std::shared_ptr<const v1::Refusal>;

Obstacle::Code CodeOf(const Status& status) {
  return status ? FirstCode(*status) : Obstacle::CODE_UNSPECIFIED;
}

size_t HashOf(const Reservation& reservation) {
  size_t hash = 0;
  for (const Placement& place : reservation.placements())
    hash += absl::HashOf(place.allocation.pod->key, place.node);
  return hash;
}

// One cycle of a live engine.
class LiveCycle {
 public:
  // `due` are the jobs that have left their lines for a new reason.
  LiveCycle(absl::Time now, Cluster& cluster, GangTracker& gangs, absl::flat_hash_set<JobId> due,
            int rescans_left)
      : due_(std::move(due)),
        rescans_left_(rescans_left),
        now_(now),
        cluster_(cluster),
        queue_(cluster.queue),
        gangs_(gangs),
        lister_(cluster, queue_.victims()) {}

  v1::WatchResponse Run() && {
    for (ScheduleResult& replacement : TakeKeptPlaces(now_, cluster_))
      Commit(std::move(replacement));
    const auto wake = [&](LineId line) { return WakeNext(line); };
    WaitingLines lines{.wake = wake};
    const std::vector<Job> jobs = ListJobs(lines.dormant);
    for (const Job& job : jobs) cluster_.placer.UpdatePricesFor(job.first());

    CycleResult result =
        RunCycle(cluster_.ContextFor(lister_, now_), jobs, CycleMode::kFull, &lines);
    for (const JobId id : queue_.JobsIn(HasNomination)) NotePinned(id);
    for (ScheduleResult& scheduled : result.scheduled) Commit(std::move(scheduled));
    for (const std::vector<Victim>& victims : result.victims_of_resizes)
      ProposeEvictions("", victims, now_, cluster_, response_);
    // The job for which a ration was kept may have gone.
    if (std::exchange(queue_.ration, result.ration).oldest_refused < result.ration.oldest_refused &&
        result.ration.oldest_refused < now_)
      queue_.next_deadline = std::min(queue_.next_deadline, now_ + kGrantDelay);
    for (auto& [job, starvation] : result.starving) {
      reserved_before_ -= HashOf(starvation.reservation);
      queue_.SetStarvation(*queue_.JobIdOf(job->first().key),
                           std::make_shared<Starvation>(std::move(starvation)), cluster_.ledger);
    }
    // A job whose turn came first may have been kept out by a reservation that has since moved.
    if (reserved_before_ != 0)
      queue_.next_deadline = std::min(queue_.next_deadline, now_ + kGrantDelay);
    bool has_resolvable = !lines.dormant.empty();
    std::vector<std::vector<const Pod*>> scattered;
    for (Unschedulable& unschedulable : result.unschedulable) {
      if (unschedulable.may_defragment) scattered.push_back(unschedulable.pods);
      has_resolvable |= Record(std::move(unschedulable));
    }
    ReleaseKeptPlaces(now_, cluster_);
    if (lister_.AllowsMoves(now_)) {
      if (auto started = Defragment(scattered, now_, cluster_, response_))
        Commit(*std::move(started));
    }
    for (const Job& job : jobs) LineUpIfRefused(job);
    for (const Job& job : followers_) LineUpIfRefused(job);
    queue_.contention = {has_resolvable, false, cluster_.departures,
                         cluster_.ledger.node_revision()};

    gangs_.Update(lister_, now_, cluster_, response_);
    for (v1::PodRef& ref : queue_.TakeRetries()) *response_.add_retry() = std::move(ref);
    return std::move(response_);
  }

 private:
  // Whether a member has yet to ask that should start before one of these.
  bool AwaitsEarlierMember(const std::string& gang, absl::Span<const QueuedPod* const> waiting) {
    const absl::Time until =
        std::ranges::min(waiting, {}, &QueuedPod::first_wait)->first_wait + kMemberPatience;
    if (gang.empty() || until <= now_ || !cluster_.NeedsCycle(*waiting.front()->pod)) return false;
    const Pod& last =
        *std::ranges::max(waiting, StartsBefore, [](const QueuedPod* queued) -> const Pod& {
           return *queued->pod;
         })->pod;
    const bool awaits =
        std::ranges::any_of(cluster_.pods.MembersOf(gang).unfinished, [&](const CachedPod* member) {
          const Pod& pod = *member->pod;
          if (member->assigned || !pod.IsSchedulable() || !StartsBefore(pod, last)) return false;
          const QueuedJob* job = queue_.FindJobOf(pod.key);
          return job == nullptr || job->state == JobState::kRefused;
        });
    if (awaits) queue_.next_deadline = std::min(queue_.next_deadline, until);
    return awaits;
  }

  // Nothing if none of its pods takes a turn. Its reservation is taken out of the ledger.
  std::optional<Job> MakeJob(JobId id) {
    std::shared_ptr<const Starvation> starvation = TakeStarvation(id);
    const QueuedJob& stored = queue_.job(id);
    std::vector<const QueuedPod*> waiting;
    for (const auto& [key, queued] : stored.pods) {
      if (queued.pod->IsSchedulable() && !IsUnresolvable(queued, cluster_) &&
          !AwaitsKeptPlace(key, cluster_))
        waiting.push_back(&queued);
    }
    if (waiting.empty() || AwaitsEarlierMember(stored.gang, waiting)) return std::nullopt;
    std::ranges::sort(waiting, {}, &QueuedPod::sequence);
    Job job{.gang = stored.gang.empty() ? nullptr : &lister_.GangOf(*waiting.front()->pod),
            .explain = false,
            .must_replan = starvation != nullptr && now_ >= starvation->planned_at + kReplanPeriod,
            .may_reserve = false,
            .sequence = waiting.front()->sequence};
    job.starvation = std::move(starvation);
    bool is_stale = false;
    for (const QueuedPod* queued : waiting) {
      job.members.push_back(queued->AsMember());
      job.waiting_since = std::min({job.waiting_since, queued->pod->created, queued->first_wait});
      job.may_reserve |= now_ >= queued->next_reservation_search;
      if (!cluster_.NeedsCycle(*queued->pod)) continue;
      job.explain |= !queued->last_status || queued->last_status->held();
      is_stale |= now_ >= queued->status_time + kRescanPeriod;
    }
    job.explain = job.explain || (is_stale && (due_.contains(id) || rescans_left_-- > 0));
    if (const auto found = nominated_by_gang_.find(stored.gang);
        found != nominated_by_gang_.end()) {
      for (const Placement& placement : found->second) job.nominated.push_back(&placement);
    }
    return job;
  }

  // Makes the first job of a line active.
  std::optional<Job> WakeFirst(LineId line) {
    while (const auto first = queue_.lines().FirstOf(line)) {
      const auto& [id, stands_for] = *first;
      queue_.Step(id, JobEvent::kRequeue, now_, cluster_.ledger);
      // The next cycle mends a job that has changed unnoticed, or whose wait has lapsed.
      QueuedJob& stored = queue_.job(id);
      const auto is_as_before = [&](auto& entry) {
        return Refresh(entry.second, now_, cluster_.pods) &&
               entry.second.pod->batch.gang == stored.gang;
      };
      std::optional<Job> job =
          std::ranges::all_of(stored.pods, is_as_before) ? MakeJob(id) : std::nullopt;
      if (!job) {
        queue_.next_deadline = now_;
        continue;
      }
      job->line = stands_for;
      return job;
    }
    return std::nullopt;
  }

  const Job* WakeNext(LineId line) {
    std::optional<Job> job = WakeFirst(line);
    return job ? &followers_.emplace_back(*std::move(job)) : nullptr;
  }

  // The active jobs, and the first of each line that cannot stay dormant, in the order of arrival.
  std::vector<Job> ListJobs(std::vector<DormantLine>& dormant) {
    for (const JobId id : queue_.JobsIn(HasNomination)) {
      const QueuedJob& job = queue_.job(id);
      if (job.gang.empty()) continue;
      std::ranges::copy(job.nomination.reservation.placements(),
                        std::back_inserter(nominated_by_gang_[job.gang]));
    }
    std::vector<Job> jobs;
    for (const JobId id : queue_.JobsIn(JobState::kActive)) {
      if (std::optional<Job> job = MakeJob(id)) jobs.push_back(*std::move(job));
    }
    for (DormantLine& line : queue_.lines().List()) {
      if (line.example != nullptr) {
        dormant.push_back(std::move(line));
      } else if (std::optional<Job> job = WakeFirst(line.id)) {
        jobs.push_back(*std::move(job));
      }
    }
    std::ranges::sort(jobs, {}, &Job::sequence);
    return jobs;
  }

  void LineUpIfRefused(const Job& job) {
    const JobId id = *queue_.JobIdOf(job.first().key);
    const QueuedJob& stored = queue_.job(id);
    if (stored.state != JobState::kActive || stored.starvation != nullptr ||
        stored.pods.size() != job.members.size())
      return;
    const QueuedPod& queued = stored.pods.begin()->second;
    const v1::Obstacle::Code held_for =
        queued.last_status ? HeldFor(*queued.last_status) : Obstacle::CODE_UNSPECIFIED;
    // A claim is the pod's own matter, and any change to storage may settle it.
    if (held_for == Obstacle::CODE_NOT_ITS_TURN || IsUnresolvable(queued, cluster_) ||
        IsClaimNotReady(CodeOf(queued.last_status))) {
      return;
    }
    const CycleContext context = cluster_.ContextFor(lister_, now_);
    const Progress progress = ProgressOf(job, context);
    std::optional<LinePosition> position = PositionFor(progress, held_for, cluster_.ledger);
    if (!position) return;
    // It must also have a turn when it begins to starve.
    const absl::Time starves = job.waiting_since + cluster_.settings().hold_room_after;
    position->due = std::min(std::max(queued.status_time + kRescanPeriod, now_ + kSweepPeriod),
                             starves > now_ ? starves : absl::InfiniteFuture());
    for (const auto& [key, member] : stored.pods) {
      if (member.vetoes_lapse >= now_) position->due = std::min(position->due, member.vetoes_lapse);
    }
    const bool lacks_room =
        held_for == Obstacle::CODE_UNSPECIFIED || held_for == Obstacle::CODE_QUEUE_FULL;
    queue_.LineUp(id, *position,
                  lacks_room ? std::make_shared<const LineExample>(progress, context) : nullptr,
                  cluster_.ledger);
  }

  // Null if one of its nodes has gone, as that node's id is then free for another.
  std::shared_ptr<const Starvation> TakeStarvation(JobId id) {
    std::shared_ptr<const Starvation> starvation =
        queue_.SetStarvation(id, nullptr, cluster_.ledger);
    if (starvation != nullptr) reserved_before_ += HashOf(starvation->reservation);
    const auto is_present = [&](const Placement& p) {
      return cluster_.ledger.info(p.node).present();
    };
    return starvation != nullptr &&
                   std::ranges::all_of(starvation->reservation.placements(), is_present)
               ? starvation
               : nullptr;
  }

  void NotePinned(JobId id) {
    const QueuedJob& job = queue_.job(id);
    if (!job.nomination.is_pinned || job.gang.empty() || job.pods.empty() ||
        minimum_is_pending_.contains(job.gang))
      return;
    const Pod& member = *job.nomination.reservation.placements().front().allocation.pod;
    minimum_is_pending_[job.gang] = lister_.MissingFrom(lister_.GangOf(member)).count() > 0;
  }

  // A deferred pod is planned anew in each cycle, so a pod that counts on it would be retried in
  // vain each time.
  bool DependsOnDeferred(const ScheduleResult& scheduled) const {
    if (std::ranges::any_of(scheduled.also_awaits,
                            [&](const auto& pod) { return spared_.contains(pod.get()); }))
      return true;
    return std::ranges::any_of(scheduled.places, [&](const Placement& place) {
      const Pod& pod = *place.allocation.pod;
      return pod.constraints().DependsOnOrder() &&
             std::ranges::any_of(deferred_, [&](const auto& other) {
               return (pod.batch.gang != other->batch.gang || !scheduled.is_elastic) &&
                      CountsOn(pod, *other, cluster_.ledger);
             });
    });
  }

  void Defer(const ScheduleResult& scheduled) {
    for (const Placement& place : scheduled.places) deferred_.push_back(place.allocation.pod);
    for (const Victim& victim : scheduled.victims)
      spared_.insert(victim.place.allocation.pod.get());
  }

  void Commit(ScheduleResult scheduled) {
    const std::string gang = scheduled.places.front().allocation.pod->batch.gang;
    if (!gang.empty()) gangs_.SetObstacle(gang, "");
    for (const Placement& place : scheduled.places)
      queue_.pod(place.allocation.pod->key).last_status = WaitsForItsTurn();
    if (DependsOnDeferred(scheduled)) {
      Defer(scheduled);
      if (!gang.empty() && !scheduled.is_elastic) minimum_is_pending_[gang] = true;
      return;
    }
    if (const auto pending = minimum_is_pending_.find(gang);
        scheduled.is_elastic && pending != minimum_is_pending_.end() && pending->second) {
      Defer(scheduled);
      queue_.AddNomination(gang,
                           {Reservation(AllocationKind::kNominated, std::move(scheduled.places))},
                           JobEvent::kDeferredForGang, now_, cluster_.ledger);
    } else {
      NotePinned(Nominate(std::move(scheduled), now_, cluster_, response_));
    }
  }

  // Works out once whether a departure could help a lone pod that lacks room. It goes by the shape
  // alone, since a change to any pod or volume can get a pod past its cluster rules.
  void Classify(QueuedPod& queued) {
    const Revision nodes = cluster_.ledger.node_revision();
    if (std::exchange(queued.classified_at, nodes) == nodes) return;
    Placer& placer = cluster_.placer;
    constexpr ClusterRules::Scope kScope = ClusterRules::Scope::kNone;
    queued.is_unresolvable =
        queued.except_nodes == nullptr && cluster_.ledger.claims().JoinedBy(*queued.pod).empty() &&
        placer.Best(placer.EvaluatorFor(*queued.pod, kScope), {}, 1).empty() &&
        std::ranges::none_of(placer.Explain(*queued.pod, {}, kScope).obstacles(),
                             &Obstacle::departures_help);
  }

  // The pod hears of a new kind of reason at once, and of new numbers now and then.
  void UpdateStatus(const Status& status, QueuedPod& queued) {
    const Status& last = queued.last_status;
    // A refusal has no obstacle when every node that has room is ruled out.
    const bool is_new_kind =
        (status == nullptr) != (last == nullptr) || CodeOf(status) != CodeOf(last);
    if (!is_new_kind && now_ < queued.status_time + kRescanPeriod) return;
    if (is_new_kind || (status && status->reason() != last->reason()))
      queue_.SetRetry(queued.pod->key, true);
    queued.last_status = status;
    queued.status_time = now_;
  }

  // Takes the refusal, and tells the pods' gang. Null if the cycle gave no reason.
  Status TakeStatus(Unschedulable& unschedulable) {
    const std::vector<const Pod*>& pods = unschedulable.pods;
    const std::string& gang = pods.front()->batch.gang;
    Status status;
    if (!unschedulable.refusal.reason().empty()) {
      const auto vetoed = std::ranges::find_if(
          pods, [&](const Pod* pod) { return !queue_.pod(pod->key).veto_reason.empty(); });
      if (vetoed != pods.end())
        AddNote(queue_.pod((*vetoed)->key).veto_reason, unschedulable.refusal);
      Diagnoser(cluster_).LeadWithCause(pods, unschedulable.refusal);
      status = std::make_shared<v1::Refusal>(std::move(unschedulable.refusal));
      // An elastic member that waits keeps no gang from starting.
      if (!gang.empty()) gangs_.SetObstacle(gang, unschedulable.is_elastic ? "" : status->reason());
    } else if (!gang.empty() && !unschedulable.is_elastic && !cluster_.NeedsCycle(*pods.front())) {
      gangs_.SetObstacle(gang, absl::StrCat("no node has room for pod ", pods.front()->key,
                                            "; its PodScheduled condition says why"));
    }
    return status;
  }

  // Null unless its queue or its claims refuse it. The cycle checks the claims of a pod that is
  // alone.
  Status OwnRefusal(const Pod& pod, bool has_company) const {
    if (Status refusal = RefusalOfQueue(pod, cluster_); refusal || !has_company) return refusal;
    const std::optional<v1::Refusal> refusal = CheckClaims(pod, cluster_.ledger);
    return refusal ? std::make_shared<const v1::Refusal>(*refusal) : nullptr;
  }

  // Returns whether a departure could help any of the pods.
  bool Record(Unschedulable unschedulable) {
    const Status status = TakeStatus(unschedulable);
    bool is_resolvable = false;
    for (const Pod* pod : unschedulable.pods) {
      QueuedPod& queued = queue_.pod(pod->key);
      const bool needs_cycle = cluster_.NeedsCycle(*pod);
      if (std::exchange(queued.note, unschedulable.note) != unschedulable.note && !status)
        queue_.SetRetry(pod->key, true);
      queued.may_defragment = unschedulable.may_defragment;
      if (unschedulable.found_none_to_reserve)
        queued.next_reservation_search = now_ + kRescanPeriod;
      if (!status && !needs_cycle) Classify(queued);
      // If the pod would hear another kind of reason when it asks, it would be retried for ever.
      const Status own = needs_cycle ? nullptr : OwnRefusal(*pod, unschedulable.pods.size() > 1);
      if (status || !needs_cycle)
        UpdateStatus(own && CodeOf(own) != CodeOf(status) ? own : status, queued);
      is_resolvable |= !IsUnresolvable(queued, cluster_);
    }
    return is_resolvable && CodeOf(status) != Obstacle::CODE_GANG_INCOMPLETE &&
           CodeOf(status) != Obstacle::CODE_QUEUE_CLOSED && !IsClaimNotReady(CodeOf(status));
  }

  const absl::flat_hash_set<JobId> due_;
  int rescans_left_;
  const absl::Time now_;
  Cluster& cluster_;
  SchedulingQueue& queue_;
  GangTracker& gangs_;
  CacheLister lister_;
  absl::flat_hash_map<std::string, std::vector<Placement>> nominated_by_gang_;
  // A hash of the starving jobs' reservations, less those that the cycle has kept.
  size_t reserved_before_ = 0;
  // The jobs that joined the cycle from their lines.
  std::deque<Job> followers_;
  // For gangs with a pinned nomination, whether their minimum depends on it. It may yet be vetoed,
  // or wait for victims, so their elastic members do not start ahead of it.
  absl::flat_hash_map<std::string, bool> minimum_is_pending_;
  // Pods that the cycle placed and that cannot start yet, and the victims that stay because of
  // that.
  std::vector<std::shared_ptr<const Pod>> deferred_;
  absl::flat_hash_set<const Pod*> spared_;
  v1::WatchResponse response_;
};

}  // namespace

v1::WatchResponse ScheduleQueue(absl::Time now, Cluster& cluster, GangTracker& gangs) {
  if (!cluster.queue.is_watched) return {};
  cluster.queue.last_cycle = now;
  if (AwaitsExpectedPods(now, cluster)) return {};
  SchedulingQueue& queue = cluster.queue;
  for (const std::string& gang : cluster.pods.TakeChangedGangs()) {
    queue.WakeGang(gang, cluster.ledger);
    gangs.NoteChange(gang);
  }
  const int rescans = now >= queue.next_rescan ? kRescansAtATime : 0;
  if (rescans > 0) queue.next_rescan = now + kRescanPause;
  absl::flat_hash_set<JobId> due;
  for (auto next = queue.lines().NextDue(); next && next->first <= now && std::ssize(due) < rescans;
       next = queue.lines().NextDue()) {
    queue.Step(next->second, JobEvent::kRequeue, now, cluster.ledger);
    due.insert(next->second);
  }
  RefreshQueue(now, cluster);
  AdvanceNominations(now, cluster);
  queue.next_deadline = absl::InfiniteFuture();
  v1::WatchResponse response = LiveCycle(now, cluster, gangs, std::move(due), rescans).Run();
  NoteDeadlines(now, cluster);
  return response;
}

}  // namespace berth
