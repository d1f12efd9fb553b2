#include "core/inspect/explain.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "berth/v1/refusal.pb.h"
#include "berth/v1/scheduler.pb.h"
#include "core/cache/cache_lister.h"
#include "core/cache/eviction_log.h"
#include "core/cache/pod_table.h"
#include "core/fit/host_rules.h"
#include "core/inspect/lookup.h"
#include "core/inspect/questions.h"
#include "core/inspect/rehearsal.h"
#include "core/inspect/wording.h"
#include "core/kube/pod_reader.h"
#include "core/kube/timestamp.h"
#include "core/ledger/transaction.h"
#include "core/model/obstacles.h"
#include "core/model/pod.h"
#include "core/queue/admission.h"
#include "core/queue/defrag/defragmenter.h"
#include "core/queue/diagnosis.h"
#include "core/queue/job_state.h"

namespace berth {
namespace {

using v1::ExplainResponse;
using v1::Obstacle;

// Whether more room, or a better right to it, could start a pod with this refusal.
bool WaitsForRoom(const v1::Refusal& refusal) {
  const Obstacle::Code code = FirstCode(refusal);
  if (code == Obstacle::CODE_UNSPECIFIED) return false;
  return refusal.held() ? code == Obstacle::CODE_QUEUE_FULL : !IsClaimNotReady(code);
}

// Empty unless Berth will move pods for the job by itself.
std::string DescribeMoves(const Pod& pod, Cluster& copy, absl::Time now) {
  if (copy.queue.FindQueued(pod.key) == nullptr) return "";
  const QueuedJob& job = *copy.queue.FindJobOf(pod.key);
  std::vector<const Pod*> pods;
  for (const auto& [key, queued] : job.pods) {
    if (queued.may_defragment) pods.push_back(queued.pod.get());
  }
  if (pods.empty()) return "";
  const bool is_starving = job.starvation != nullptr;
  const PlannedMoves moves = PreviewMoves(pods, now, copy);
  if (moves.pods.empty()) return "";
  std::string text = absl::StrCat("Berth will move ",
                                  NamePods(*moves.pods.front().pod, moves.pods.size()), " for it");
  if (!moves.awaits_saves) return text;
  if (moves.pods.size() == 1) return text + " after that pod's next save";
  // Pods that save at different times move only for a job that has a reservation.
  if (is_starving) return text + ", each after its next save";
  const bool could_starve = pods.size() > 1 || LeastHeadroom(*pod.request).idle_cards > 1;
  return could_starve ? text + " as they save, once it has waited long enough for a reservation"
                      : "";
}

void ListAwaited(const QueuedJob& job, const Pod& pod, const Cluster& copy, ExplainResponse& out) {
  if (job.nomination.awaited.empty()) return;
  v1::NearMiss& miss = *out.add_near_misses();
  miss.set_node(copy.ledger.info(job.nomination.reservation.Find(pod.key)->node).name());
  miss.set_reason("has room once these have left");
  for (const auto& other : job.nomination.awaited)
    *miss.add_in_the_way() = DescribeNeighbour({other.get()}, copy.settings());
}

// Sets `reason`, `obstacles` and `fitting_nodes`. Nothing if the pod only waits for its scheduler.
std::optional<v1::Refusal> Diagnose(const Pod& pod, Cluster& copy, ExplainResponse& out) {
  Transaction transaction(copy.ledger);
  copy.queue.IgnoreOwnReservations(pod, transaction);
  NodeFilter::ScanResult scan = NodeFilter(copy.settings(), copy.ledger, pod).Scan(copy.ledger);
  out.set_fitting_nodes(scan.feasible.size());
  std::optional<v1::Refusal> refusal = FindStatus(pod, copy);
  if (!refusal && !scan.feasible.empty()) {
    out.set_reason(DescribeRoom(copy.ledger.info(scan.feasible.front()).name()));
    *out.mutable_obstacles() = scan.refusal.obstacles();
    return std::nullopt;
  }
  if (!refusal) refusal = Diagnoser(copy).Diagnose(pod, scan.refusal);
  out.set_reason(refusal->reason());
  *out.mutable_obstacles() = refusal->obstacles();
  // Any other status has the nodes' obstacles already.
  if (scan.feasible.empty() && (refusal->held() || refusal->obstacles().empty()))
    out.mutable_obstacles()->MergeFrom(scan.refusal.obstacles());
  return refusal;
}

// Whether the pod has no node, and gets none from the cycle that `copy` has had.
bool StaysPending(const CachedPod& cached, const Cluster& copy) {
  const Pod& pod = *cached.pod;
  if (cached.assigned || pod.terminating) return false;
  if (!pod.IsSchedulable()) return true;
  if (const QueuedJob* job = copy.queue.FindJobOf(pod.key); job && HasNomination(job->state))
    return false;
  if (const std::optional<v1::Refusal> status = FindStatus(pod, copy))
    return !status->obstacles().empty();
  return NodeFilter(copy.settings(), copy.ledger, pod)
      .Scan(copy.ledger, nullptr, 1)
      .feasible.empty();
}

// `original` is the cluster as it was asked, and `copy` is that after `RehearseCycle`.
void ExplainPending(const Pod& pod, const Cluster& original, Cluster& copy, absl::Time now,
                    ExplainResponse& out) {
  const std::optional<v1::Refusal> refusal = Diagnose(pod, copy, out);
  if (!refusal || !pod.IsSchedulable()) return;
  if (const QueuedJob* job = copy.queue.FindJobOf(pod.key); job && HasNomination(job->state)) {
    ListAwaited(*job, pod, copy, out);
    return;
  }
  const bool waits_for_room = WaitsForRoom(*refusal);
  if (const std::string moves = waits_for_room ? DescribeMoves(pod, copy, now) : ""; !moves.empty())
    out.set_reason(absl::StrCat(moves, "; ", out.reason()));

  WaitingJob job(pod, copy, now);
  if (job.position) {
    out.mutable_place_in_line()->set_place(*job.position + 1);
    out.mutable_place_in_line()->set_jobs(job.line.size());
  }
  // Neither its own room nor the pods that are being evicted are in its way.
  Transaction transaction(copy.ledger);
  copy.queue.IgnoreOwnReservations(pod, transaction);
  for (const std::string& key : *copy.queue.victims()) {
    if (const CachedPod* victim = copy.pods.Find(key); victim != nullptr && victim->assigned)
      transaction.Remove(victim->assigned->node, *victim->assigned->pod);
  }
  std::vector<WhatIf> for_room;
  if (waits_for_room && (job.members.size() > 1 || copy.RequiredDomainOf(pod) != nullptr)) {
    for_room = ExplainGangShortage(job, copy, out);
  } else if (out.fitting_nodes() == 0) {
    for_room = ExplainShortage(pod, copy, out);
  }
  if (waits_for_room)
    FindRemedies(job, std::move(for_room), ListEntitlements(job, *refusal, copy), original, out);
}

void CountMembers(const Pod& pod, const Cluster& copy, v1::GangSize& size) {
  CacheLister lister(copy);
  const Gang& gang = lister.GangOf(pod);
  size.set_assigned(gang.assigned_pods.size());
  size.set_pending(copy.pods.MembersOf(gang.key).unfinished.size() - gang.assigned_pods.size());
  size.set_minimum(gang.fault.empty() ? gang.min_members : 0);
}

// Volcano's controller makes a group's pods only once the group is admitted.
void ExplainEmptyGroup(const std::string& key, const Cluster& copy, ExplainResponse& out) {
  Admission admission;
  copy.pod_groups.ForEach([&](const std::string& other, const CachedPodGroup& /*group*/) {
    admission.Refresh(other, copy);
  });
  admission.Decide(copy);
  const PodGroup& group = *copy.FindPodGroup(key);
  out.set_state(ExplainResponse::STATE_PENDING);
  out.set_gang(key);
  out.set_queue(group.queue);
  out.set_priority(group.priority.value_or(0));
  out.mutable_gang_size()->set_minimum(group.min_members);
  const std::string& refusal = admission.RefusalOf(key);
  const GangMembers& members = copy.pods.MembersOf(key);
  if (members.succeeded + members.failed > 0) {
    out.clear_state();
    out.set_reason("all the pods of its PodGroup have ended");
    return;
  }
  out.set_reason(refusal.empty() ? "its PodGroup has no pods, and Berth does not hold them back"
                                 : "its PodGroup has no pods, as it is not admitted: " + refusal);
}

}  // namespace

absl::StatusOr<ExplainResponse> ExplainPod(const v1::PodRef& ref, Cluster& copy, absl::Time now) {
  ExplainResponse out;
  SetTimestamp(now, *out.mutable_time());
  const auto find_eviction = [&](std::string_view key, std::string_view uid) {
    const EvictionLog::Entry past = copy.evictions->Find(key);
    if (past != nullptr && SameUid(past->eviction().uid(), uid)) *out.mutable_eviction() = *past;
    return out.has_eviction();
  };
  if (find_eviction(PodKey(ref.namespace_(), ref.name()), ref.uid()) &&
      copy.pods.Find(ref) == nullptr) {
    const v1::Eviction& eviction = out.eviction().eviction();
    out.mutable_pod()->set_namespace_(eviction.namespace_());
    out.mutable_pod()->set_name(eviction.name());
    out.mutable_pod()->set_uid(eviction.uid());
    out.set_state(ExplainResponse::STATE_EVICTED);
    out.set_reason(eviction.reason());
    return out;
  }
  const absl::StatusOr<std::vector<const CachedPod*>> found = LookUpJob(ref, copy);
  if (!found.ok()) {
    const std::optional<std::string> group = LookUpEmptyGroup(ref, copy);
    if (!group) return found.status();
    ExplainEmptyGroup(*group, copy, out);
    return out;
  }

  std::optional<Cluster> rehearsed;
  auto chosen = found->begin();
  if (!(*chosen)->assigned) {
    RehearseCycle(rehearsed.emplace(copy), now);
    // A pod that would start must not hide one that would not.
    const auto stays = [&](const CachedPod* other) { return StaysPending(*other, *rehearsed); };
    if (found->size() > 1) chosen = std::ranges::find_if(*found, stays);
  }
  const CachedPod& cached = chosen != found->end() ? **chosen : *found->front();
  const Pod& pod = *cached.pod;
  // The name may have led to another namespace.
  find_eviction(pod.key, ref.uid());
  *out.mutable_pod() = RefTo(pod);
  out.set_request(DescribeRequest(*pod.request, copy.settings()));
  out.set_unchecked(pod.unchecked);
  out.set_queue(pod.batch.queue);
  out.set_gang(pod.batch.gang);
  out.set_priority(CacheLister(copy).PriorityOf(pod));
  if (!pod.batch.gang.empty()) CountMembers(pod, copy, *out.mutable_gang_size());
  if (cached.assigned) {
    out.set_state(cached.bound() ? ExplainResponse::STATE_BOUND : ExplainResponse::STATE_GRANTED);
    ExplainPosition(cached, copy, out);
  } else if (!pod.fault.empty()) {
    out.set_state(ExplainResponse::STATE_INVALID);
    out.set_reason(pod.fault);
  } else {
    out.set_state(ExplainResponse::STATE_PENDING);
    ExplainPending(pod, copy, *rehearsed, now, out);
  }
  return out;
}

}  // namespace berth
