#include "core/queue/diagnosis.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "core/batch/cost_estimator.h"
#include "core/batch/cycle.h"
#include "core/batch/job.h"
#include "core/batch/queue_rules.h"
#include "core/cache/cache_lister.h"
#include "core/cache/claims.h"
#include "core/fit/cluster_rules.h"
#include "core/fit/host_rules.h"
#include "core/ledger/ledger.h"
#include "core/ledger/transaction.h"
#include "core/model/node_rules.h"
#include "core/model/obstacles.h"
#include "core/model/resources.h"
#include "core/placement/node_filter.h"
#include "core/queue/defrag/clearing.h"
#include "core/queue/job_state.h"

namespace berth {
namespace {

using v1::Obstacle;

// Each takes a copy of the node, and a refused pod's call waits for them.
constexpr int kNodesTried = 32;

std::string DescribeTime(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", time, absl::UTCTimeZone());
}

double InCards(double millis) { return std::round(100 * millis / kMillisPerCard) / 100; }

bool IsMoved(const Pod& victim, const SchedulingQueue& queue) {
  return std::ranges::any_of(queue.kept_places(), [&](const KeptPlace& kept) {
    return kept.place.allocation.pod->key == victim.key;
  });
}

// Null if it has no victim of its own.
const Pod* FirstVictim(const Nomination& nomination) {
  const auto first = std::ranges::find_if(
      nomination.awaited, [&](const auto& pod) { return nomination.victims.contains(pod->key); });
  return first == nomination.awaited.end() ? nullptr : first->get();
}

// False only if the node's cards could not take the pod even with no reservation on them.
bool MayHaveCards(const NodeInfo& info, const Headroom& least) {
  int idle = 0;
  bool has_share = least.vendors == 0;
  for (int i = 0; std::cmp_less(i, info.load().devices.size()); ++i) {
    const DeviceLoad card = info.DeviceInUse(i);
    idle += card.idle() ? 1 : 0;
    has_share |= card.open() && card.free.memory_mib >= least.card_memory_mib;
  }
  return has_share && idle >= least.idle_cards;
}

// The cards on which no pod runs, and that the reservation is for.
int CountIdleCards(const Reservation& reservation, AllocationKind kind, const Ledger& ledger) {
  absl::flat_hash_set<NodeId> nodes;
  for (const Placement& place : reservation.placements()) nodes.insert(place.node);
  const auto is_its = [&](const Resident& resident) {
    return resident.kind == kind && reservation.Find(resident.pod->key) != nullptr;
  };
  int idle = 0;
  for (const NodeId node : nodes) {
    const NodeInfo& info = ledger.info(node);
    for (int i = 0; std::cmp_less(i, info.load().devices.size()); ++i)
      idle += info.DeviceInUse(i).idle() && std::ranges::any_of(info.residents(i), is_its) ? 1 : 0;
  }
  return idle;
}

// The status of a pod that a rehearsal starts. It has no obstacle.
v1::Refusal WouldStart(std::string_view how) {
  v1::Refusal status;
  status.set_reason(absl::StrCat("would start ", how));
  return status;
}

bool LacksOnlyRoom(const v1::Refusal& refusal) {
  return !refusal.held() && FirstCode(refusal) != Obstacle::CODE_GANG_NEVER_FITS &&
         std::ranges::any_of(refusal.obstacles(), [](const Obstacle& obstacle) {
           return obstacle.departures_help() && obstacle.code() != Obstacle::CODE_QUOTA_SHORT;
         });
}

// Leads with a resource of which no node that the request could use has enough, even when empty.
// The fitter stops at a node's cards, so it may not have come to that resource.
bool LeadWithOversize(const Request& request, const Ledger& ledger, v1::Refusal& refusal) {
  const auto lead_with = [&](std::string_view name, int64_t wanted, const auto& amount_in) {
    const auto is_told = [&](const Obstacle& obstacle) {
      return obstacle.code() == Obstacle::CODE_RESOURCE_SHORT && obstacle.subject() == name;
    };
    if (wanted == 0 || std::ranges::any_of(refusal.obstacles(), is_told)) return false;
    const NodeInfo* largest = nullptr;
    int64_t most = -1;
    int32_t nodes = 0;
    for (NodeId node = 0; node < ledger.id_limit(); ++node) {
      const NodeInfo& info = ledger.info(node);
      const bool has_devices = !info.node().devices.empty() || !info.node().pools.empty();
      if (!NodeAdmits(request, info, nullptr) || (!request.cards.empty() && !has_devices)) continue;
      const int64_t amount = std::invoke(amount_in, info.load().allocatable);
      if (amount >= wanted) return false;
      ++nodes;
      if (amount > most) largest = &info;
      most = std::max(most, amount);
    }
    if (largest == nullptr) return false;
    Prepend(Obstacle::CODE_RESOURCE_SHORT,
            absl::StrCat("needs ", FormatAmount(name, wanted), " ", name,
                         ", but no node that it could use has more than ", FormatAmount(name, most),
                         " in all"),
            refusal);
    Obstacle& obstacle = *refusal.mutable_obstacles(0);
    obstacle.set_subject(name);
    obstacle.set_count(nodes);
    obstacle.set_node(largest->name());
    obstacle.set_wanted(wanted);
    obstacle.set_free(std::max<int64_t>(most - std::invoke(amount_in, largest->load().used), 0));
    return true;
  };
  if (lead_with(kCpu, request.launch.cpu_millis, &Resources::cpu_millis) ||
      lead_with(kMemory, request.launch.memory_bytes, &Resources::memory_bytes))
    return true;
  // Cards and claims may serve a resource that the node does not list.
  return request.claims.empty() &&
         std::ranges::any_of(request.launch.others(), [&](const auto& other) {
           const auto& [resource, wanted] = other;
           const auto amount_in = [of = resource](const Resources& all) { return all.Get(*of); };
           return !resource->BelongsToVendor() && lead_with(resource->name, wanted, amount_in);
         });
}

// Names a member that has arrived, but does not count. Empty if there is none.
std::string DescribeUncountedMember(const std::string& gang, const PodTable& pods) {
  const CachedPod* first = nullptr;
  for (const CachedPod* member : pods.MembersOf(gang).unfinished) {
    if (member->assigned || member->pod->terminating || member->pod->IsSchedulable()) continue;
    if (first == nullptr || member->arrival < first->arrival) first = member;
  }
  if (first == nullptr) return "";
  const Pod& pod = *first->pod;
  return absl::StrCat("pod ", pod.key, " does not count, as ",
                      pod.fault.empty() ? pod.gated_because : "it is invalid");
}

bool IsProtectedByBudget(const Pod& pod, CacheLister& lister) {
  const std::vector<const DisruptionBudget*> budgets = lister.BudgetsOf(pod);
  return budgets.size() > 1 || (budgets.size() == 1 && lister.DisruptionsLeft(*budgets[0]) <= 0);
}

// What the largest borrower borrows, and its queue, on a node that the pod fits once the borrowers
// have left it. `borrowed` is by queue.
std::optional<std::pair<double, std::string_view>> FindBorrowerInTheWay(
    const Pod& pod, const absl::flat_hash_map<std::string_view, double>& borrowed,
    const Cluster& cluster) {
  const Ledger& ledger = cluster.ledger;
  CacheLister lister(cluster, cluster.queue.victims());
  const auto is_reclaimable = [&](const Pod& other) {
    return borrowed.contains(other.batch.queue) && other.batch.evictable &&
           !IsProtectedByBudget(other, lister);
  };
  const NodeFilter filter(cluster.settings(), ledger, pod);
  int tries = kNodesTried;
  std::optional<std::pair<double, std::string_view>> most;
  for (NodeId node = 0; node < ledger.id_limit() && !most && tries > 0; ++node) {
    const NodeInfo& info = ledger.info(node);
    if (!filter.Admits(info)) continue;
    for (const auto& [other, allocation] : info.allocations()) {
      if (other->request->cards.empty() || !is_reclaimable(*other)) continue;
      const auto found = borrowed.find(other->batch.queue);
      most = std::max(most, std::optional(std::pair(found->second, found->first)));
    }
    if (!most) continue;
    --tries;
    const auto may_go = [&](const Pod& other) {
      if (info.allocations().contains(&other))
        return is_reclaimable(other) || lister.IsLeaving(other);
      // The rest are reservations, which may be its own or give way to it.
      const QueuedJob* job = cluster.queue.FindJobOf(other.key);
      return job != nullptr && !HasNomination(job->state);
    };
    if (FindClearings(filter, info, may_go, {}).sets.empty()) most.reset();
  }
  return most;
}

}  // namespace

std::string NamePods(const Pod& first, size_t count) {
  if (count == 1) return "pod " + first.key;
  return absl::StrCat("pod ", first.key, " and ", count - 1, count == 2 ? " other" : " others");
}

std::string DescribeVictims(const Nomination& nomination, const Cluster& cluster) {
  const Pod* first = FirstVictim(nomination);
  if (first == nullptr) return "";
  return absl::StrCat(IsMoved(*first, cluster.queue) ? "moving " : "evicting ",
                      NamePods(*first, nomination.victims.size()));
}

v1::Refusal DescribeNomination(const QueuedJob& job, const Pod& pod, const Cluster& cluster) {
  const Nomination& nomination = job.nomination;
  const std::string& node = cluster.ledger.info(nomination.reservation.Find(pod.key)->node).name();
  const size_t awaited = nomination.awaited.size();
  const auto lingers = [](const auto& other) { return other->terminating; };
  if (cluster.queue.is_rehearsal &&
      (awaited == 0 || !std::ranges::all_of(nomination.awaited, lingers))) {
    std::string how = awaited == 0 ? "in its turn" : "once others have been evicted";
    if (!nomination.victims.empty()) how = "by " + DescribeVictims(nomination, cluster);
    if (const size_t others = nomination.reservation.size() - 1; others > 0)
      absl::StrAppend(&how, ", with ", others, " more of its gang");
    return WouldStart(absl::StrCat("on node ", node, " ", how));
  }

  std::string reason = absl::StrCat("has room on node ", node);
  if (awaited > 0 && LeavesClaimsToClear(*nomination.awaited.front(), cluster)) {
    absl::StrAppend(&reason, " once kube-controller-manager has cleared the ResourceClaims of ",
                    nomination.awaited.front()->key);
  } else if (awaited > 0) {
    absl::StrAppend(&reason, " once ", awaited, awaited == 1 ? " pod has" : " pods have", " left (",
                    nomination.awaited.front()->key, ")");
    if (const Pod* victim = FirstVictim(nomination)) {
      absl::StrAppend(&reason, ", which Berth ",
                      IsMoved(*victim, cluster.queue) ? "moves" : "evicts", " for it");
    }
  } else if (job.state == JobState::kDeferred) {
    absl::StrAppend(&reason, " once gang ", job.gang, " has started");
  } else {
    absl::StrAppend(&reason, ", and is about to start");
  }
  v1::Refusal refusal = HeldRefusal(Obstacle::CODE_ROOM_CLAIMED, reason);
  if (awaited > 0) refusal.set_nominated_node(node);
  return refusal;
}

std::optional<v1::Refusal> FindStatus(const Pod& pod, const Cluster& cluster) {
  if (!pod.gated_because.empty()) return RefusalOfHeldPod(pod.gated_because);
  if (const QueuedPod* queued = cluster.queue.FindQueued(pod.key)) {
    const QueuedJob& job = *cluster.queue.FindJobOf(pod.key);
    if (HasNomination(job.state)) return DescribeNomination(job, pod, cluster);
    // The cycle placed it behind a pod that cannot start yet.
    if (cluster.queue.is_rehearsal && queued->last_status &&
        FirstCode(*queued->last_status) == Obstacle::CODE_NOT_ITS_TURN)
      return WouldStart("in a later cycle, after pods that start now");
    // A claim may have come since the last cycle.
    if (queued->last_status && !IsClaimNotReady(FirstCode(*queued->last_status)))
      return *queued->last_status;
    if (!queued->veto_reason.empty()) return RefusalOfHeldPod(queued->veto_reason);
  }
  if (std::optional<v1::Refusal> claims = CheckClaims(pod, cluster.ledger)) return claims;
  return CheckQueue(pod, nullptr, cluster.queues(), cluster.ledger);
}

v1::Refusal Diagnoser::Diagnose(const Pod& pod, v1::Refusal refusal) {
  LeadWithCause({&pod}, refusal);
  const QueuedPod* queued = cluster_.queue.FindQueued(pod.key);
  if (queued == nullptr) return refusal;
  if (cluster_.queue.FindJobOf(pod.key)->starvation != nullptr)
    absl::StrAppend(refusal.mutable_reason(), kRoomIsHeld);
  AddNote(queued->note, refusal);
  AddNote(queued->veto_reason, refusal);
  return refusal;
}

void Diagnoser::LeadWithCause(absl::Span<const Pod* const> pods, v1::Refusal& refusal) {
  const Pod& first = *pods.front();
  if (FirstCode(refusal) == Obstacle::CODE_GANG_INCOMPLETE)
    AddNote(DescribeUncountedMember(first.batch.gang, cluster_.pods), refusal);
  if (refusal.held() || refusal.obstacles().empty()) return;
  // A gang may be able to start without a member that differs.
  const auto is_alike = [&](const Pod* pod) { return pod->request == first.request; };
  if (std::ranges::all_of(pods, is_alike) &&
      LeadWithOversize(*first.request, cluster_.ledger, refusal))
    return;
  // With no cycles nothing is reserved or reclaimed.
  if (!cluster_.queue.is_watched || !LacksOnlyRoom(refusal)) return;
  if (const std::optional<Reserved> reserved = FindReservation(first);
      reserved && (!cluster_.NeedsCycle(first) || FitWithoutReservations(pods))) {
    Prepend(Obstacle::CODE_RESERVED_FOR_OTHER, DescribeReservation(*reserved, first), refusal);
  } else if (const std::string share = DescribeShare(pods); !share.empty()) {
    Prepend(Obstacle::CODE_SHARE_USED, share, refusal);
  }
}

// A nomination that waits for nobody is as good as a grant.
bool Diagnoser::IsKeptFrom(const Pod& pod, const Occupant& other) const {
  if (other.pod->key == pod.key ||
      (!pod.batch.gang.empty() && other.pod->batch.gang == pod.batch.gang))
    return false;
  if (other.kind != AllocationKind::kNominated) return other.is_reservation();
  const QueuedJob* job = cluster_.queue.FindJobOf(other.pod->key);
  return job != nullptr && !job->nomination.awaited.empty();
}

std::optional<Diagnoser::Reserved> Diagnoser::FindReservation(const Pod& pod) const {
  const Ledger& ledger = cluster_.ledger;
  const Headroom least = LeastHeadroom(*pod.request);
  std::optional<NodeFilter> filter;
  int tries = kNodesTried;
  for (NodeId node = 0; node < ledger.id_limit() && tries > 0; ++node) {
    if (!ledger.headroom(node).has_reservations) continue;
    const NodeInfo& info = ledger.info(node);
    std::vector<Occupant> kept;
    for (const Allocation& other : info.reservations()) {
      if (IsKeptFrom(pod, other.occupant())) kept.push_back(other.occupant());
    }
    if (kept.empty() || !MayHaveCards(info, least)) continue;
    if (!filter) filter.emplace(cluster_.settings(), ledger, pod);
    if (!filter->Admits(info)) continue;
    --tries;
    const auto is_kept = [&](const Pod& other) {
      return std::ranges::count(kept, &other, &Occupant::pod) > 0;
    };
    const Clearings found = FindClearings(*filter, info, is_kept, {});
    if (found.sets.empty()) continue;
    // One member of a gang may fit beside the reservation.
    return Reserved{node, (found.sets.front().empty() ? kept : found.sets.front()).front()};
  }
  return std::nullopt;
}

bool Diagnoser::FitWithoutReservations(absl::Span<const Pod* const> pods) {
  const Pod& first = *pods.front();
  Transaction transaction(cluster_.ledger);
  cluster_.queue.IgnoreOwnReservations(first, transaction);
  for (NodeId node = 0; node < cluster_.ledger.id_limit(); ++node) {
    if (cluster_.ledger.headroom(node).has_reservations)
      transaction.Unreserve(node, [&](const Occupant& other) { return IsKeptFrom(first, other); });
  }
  CacheLister lister(cluster_, cluster_.queue.victims());
  std::vector<Job> jobs;
  for (const Pod* pod : pods) {
    const QueuedPod* queued = cluster_.queue.FindQueued(pod->key);
    if (queued == nullptr) return false;
    lister.AddToJobs(queued->AsMember(), jobs).explain = false;
  }
  const CycleContext context = cluster_.ContextFor(lister, cluster_.queue.last_cycle);
  return !RunCycle(context, jobs, CycleMode::kFreeRoomOnly).scheduled.empty();
}

std::string Diagnoser::DescribeReservation(const Reserved& reserved, const Pod& pod) const {
  const auto [owner, kind] = reserved.occupant;
  const std::string on_node = "room on node " + cluster_.ledger.info(reserved.node).name() + " is";
  const QueuedJob* job = cluster_.queue.FindJobOf(owner->key);
  const bool is_starving = kind == AllocationKind::kStarving;
  if (kind == AllocationKind::kReplacement)
    return absl::StrCat(on_node, " reserved for the replacement of moved pod ", owner->key);
  const std::string name = owner->batch.gang.empty() ? "pod " + owner->key  //
                                                     : "gang " + owner->batch.gang;
  // The member may have gone since its gang's nodes were chosen.
  if (job == nullptr || (is_starving && job->starvation == nullptr))
    return absl::StrCat(on_node, " reserved for ", name);

  const int idle =
      CountIdleCards(is_starving ? job->starvation->reservation : job->nomination.reservation, kind,
                     cluster_.ledger);
  // A reservation also keeps ports, affinity and volumes.
  const NodeFilter filter(cluster_.settings(), cluster_.ledger, pod);
  const bool lacks_cards = !pod.request->cards.empty() &&
                           (cluster_.NeedsCycle(pod) ||
                            filter.CheckShape(cluster_.ledger.info(reserved.node)) == nullptr);
  const std::string what = idle > 0 && lacks_cards
                               ? absl::StrCat(idle, idle == 1 ? " idle card is" : " idle cards are")
                               : on_node;
  if (!is_starving)
    return absl::StrCat(what, " reserved for ", name, ", whose victims are leaving");
  // A rehearsal cannot know when a live engine began the reservation.
  const std::string since =
      cluster_.queue.is_rehearsal ? "" : " since " + DescribeTime(job->starvation->since);
  return absl::StrCat(what, " reserved", since, " for ", name, ", which has waited since ",
                      DescribeTime(job->starvation->rank.second));
}

// It knows nothing of other queues' pending pods, which could only lower what the rest deserve.
const Shares& Diagnoser::SharesFor(QueueId leaf) {
  if (const auto known = shares_.find(leaf); known != shares_.end()) return known->second;
  const Queues& queues = cluster_.queues();
  const QueueUsage& usage = cluster_.ledger.queues();
  std::vector<Amounts> pending(queues.all().size(), queues.None());
  for (size_t r = 0; r < queues.resources().size(); ++r)
    pending[leaf][r] = Queues::Capacity(*queues.resources()[r], usage);
  return shares_.try_emplace(leaf, queues, usage, pending).first->second;
}

Amounts Diagnoser::CardsWantedBy(absl::Span<const Pod* const> pods) const {
  const Queues& queues = cluster_.queues();
  if (pods.size() > 1) {
    CacheLister lister(cluster_, cluster_.queue.victims());
    const int32_t missing = lister.MissingFrom(lister.GangOf(*pods.front())).count();
    if (missing > 0) pods = pods.subspan(0, missing);
  }
  const CostEstimator estimator(queues, cluster_.ledger);
  Footprint cost;
  for (const Pod* pod : pods) cost.Add(estimator.Least(*pod));
  Amounts wanted = queues.Measure(cost);
  for (size_t r = 0; r < wanted.size(); ++r) {
    if (!queues.resources()[r]->CountsCards()) wanted[r] = 0;
  }
  return wanted;
}

std::string Diagnoser::DescribeShare(absl::Span<const Pod* const> pods) {
  const Pod& first = *pods.front();
  const Queues& queues = cluster_.queues();
  const Ledger& ledger = cluster_.ledger;
  const std::optional<QueueId> leaf = queues.Find(first.batch.queue);
  if (!queues.in_use() || !leaf || !first.batch.may_evict) return "";
  const Amounts wanted = CardsWantedBy(pods);
  if (std::ranges::max(wanted) == 0) return "";
  const Shares& shares = SharesFor(*leaf);
  const std::optional<Queues::Excess> over = shares.FindUnsettled(*leaf, kRoot, wanted, true);
  if (!over) return "";

  const size_t r = over->resource;
  const auto used_by = [&](QueueId queue) { return Queues::Used(queue, ledger.queues())[r]; };
  Amounts more = queues.None();
  more[r] = wanted[r];
  absl::flat_hash_map<std::string_view, double> borrowed;
  double obtainable = Queues::Capacity(*queues.resources()[r], ledger.queues()) - used_by(kRoot);
  for (QueueId other = kRoot + 1; std::cmp_less(other, queues.all().size()); ++other) {
    const double excess = used_by(other) - shares.Deserved(other)[r];
    if (excess <= 0 || !queues[other].children.empty() || queues.IsWithin(other, over->queue) ||
        !shares.Counts(other, r))
      continue;
    if (Amounts resources = more; shares.HasBorrowed(other, queues.None(), more, resources))
      obtainable += borrowed[queues[other].spec.name] = excess;
  }
  if (borrowed.empty() || obtainable < wanted[r]) return "";

  const auto most = FindBorrowerInTheWay(first, borrowed, cluster_);
  if (!most) return "";
  return absl::StrCat("queue ", queues[over->queue].spec.name, " would pass its share with ",
                      InCards(wanted[r]), " more ", queues.resources()[r]->name, " (it uses ",
                      InCards(used_by(over->queue)), " and deserves ",
                      InCards(shares.Deserved(over->queue)[r]), "), so it may not reclaim the ",
                      InCards(most->first), " that queue ", most->second, " borrows");
}

}  // namespace berth
