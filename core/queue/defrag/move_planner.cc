#include "core/queue/defrag/move_planner.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <tuple>
#include <utility>

#include "absl/container/node_hash_map.h"
#include "absl/strings/str_cat.h"
#include "berth/v1/kubernetes.pb.h"
#include "core/batch/cycle.h"
#include "core/cache/pod_table.h"
#include "core/cache/pod_updates.h"
#include "core/cache/stored_object.h"
#include "core/fit/host_rules.h"
#include "core/fit/volume_rules.h"
#include "core/kube/successor.h"
#include "core/ledger/ledger.h"
#include "core/model/interned.h"
#include "core/model/request.h"

namespace berth {
namespace {

// How many nodes `CanLeave` checks in the time of trying one pod's move.
constexpr int kNodesPerWork = 256;
constexpr int32_t kTopPriority = std::numeric_limits<int32_t>::max();

// A preemptor that is in no queue may evict the pods of every queue.
Pod MoverFor(const Pod* beneficiary) {
  Request anything;
  anything.launch.cpu_millis = 1;
  Pod mover =
      beneficiary != nullptr ? *beneficiary : Pod{.request = Interner<Request>().Intern(anything)};
  mover.batch.queue.clear();
  return mover;
}

// Whether its volumes let the pod start anywhere but on this node.
bool CanLeave(const Pod& pod, NodeId own, const Ledger& ledger) {
  if (pod.volumes.empty()) return true;
  const VolumeRules volumes(pod, ledger, ledger.volumes());
  for (NodeId node = 0; node < ledger.id_limit(); ++node) {
    if (node != own && ledger.info(node).present() && volumes.Reach(ledger.info(node), nullptr))
      return true;
  }
  return false;
}

// A queue that is not reclaimable loses no pod for one outside it.
bool QueuesAllow(const Pod& pod, const Pod& beneficiary, const Queues& queues) {
  const QueueId queue = queues.Find(beneficiary.batch.queue).value_or(kRoot);
  QueueId ancestor = queues.Find(pod.batch.queue).value_or(kRoot);
  while (!queues.IsWithin(queue, ancestor) && queues[ancestor].spec.reclaimable)
    ancestor = queues[ancestor].parent;
  return queues.IsWithin(queue, ancestor);
}

bool IsNoPlace(const Placement& place) { return place.allocation.pod == nullptr; }

int32_t PriorityAbove(const Pod* beneficiary) {
  return beneficiary == nullptr ? kTopPriority
                                : std::min(beneficiary->batch.priority, kTopPriority - 1) + 1;
}

}  // namespace

void RemoveFromLedger(absl::Span<const AssignedPod> pods, Transaction& transaction) {
  for (const AssignedPod& assigned_pod : pods)
    transaction.Remove(assigned_pod.node, *assigned_pod.pod);
}

bool IsLarger(const Pod& a, const Pod& b) {
  const auto size = [](const Pod& pod) {
    const Headroom least = LeastHeadroom(*pod.request);
    return std::tuple(least.idle_cards, least.card_memory_percent, least.card_memory_mib,
                      least.cpu_millis);
  };
  return size(a) != size(b) ? size(a) > size(b) : a.key < b.key;
}

MovePlanner::MovePlanner(Cluster& cluster, const Pod* beneficiary, absl::Time now, Consent consent)
    : cluster_(cluster),
      consent_(consent),
      lister_(cluster,
              consent == Consent::kNotNeeded ? CacheLister::Keys() : cluster.queue.victims()),
      context_(cluster.ContextFor(lister_, now)),
      beneficiary_(beneficiary),
      mover_(MoverFor(beneficiary)),
      preemptor_{.pod = &mover_,
                 .priority = PriorityAbove(beneficiary),
                 .by_priority = true,
                 .only_moves = true},
      departures_(cluster.ledger),
      shares_(context_.queues, cluster.ledger.queues(),
              std::vector(context_.queues.all().size(), context_.queues.None())),
      preemption_(context_, shares_, departures_) {
  if (consent != Consent::kNotNeeded) return;
  const auto is_leaving = [](const CachedPod& cached) {
    return cached.assigned && cached.assigned->pod->terminating;
  };
  for (const CachedPod* cached : cluster.pods.List(is_leaving))
    departures_.Remove(cached->assigned->node, *cached->assigned->pod);
  cluster.placer.learner().UpdatePrices();
}

bool MovePlanner::Consents(const Pod& pod) {
  const Disruption& disruption = pod.batch.disruption;
  if (consent_ == Consent::kNotNeeded) return !disruption.is_pinned;
  return (consent_ == Consent::kNow ? disruption.MayMoveAt(context_.now)
                                    : disruption.MayMoveSoonAfter(context_.now)) &&
         HasController(pod) && !lister_.IsLeaving(pod) &&
         QueuesAllow(pod, *beneficiary_, context_.queues);
}

MovePlanner::Successor MovePlanner::MakeSuccessor(const Pod& pod) {
  if (!pod.fault.empty()) return {.why_none = "it is invalid: " + pod.fault};
  if (pod.batch.foreign) return {.why_none = "it belongs to another scheduler"};
  if (!pod.unchecked.empty())
    return {.why_none = "Berth cannot check where else it fits: " + pod.unchecked};
  const CachedPod& cached = *cluster_.pods.Find(pod.key);
  v1::Pod object = StoredPod(cached.stored);
  const Succession succession = SuccessionOf(object);
  if (succession == Succession::kTiedToNode) return {.why_none = "it is tied to its node"};
  if (succession == Succession::kNone) return {.why_none = "it has no owner to make it again"};
  auto next = std::make_shared<const Pod>(ParsePod(SuccessorOf(std::move(object)), cluster_));
  if (!CanLeave(*next, cached.assigned->node, cluster_.ledger))
    return {.why_none = "a volume ties it to its node"};
  return {std::move(next)};
}

const MovePlanner::Successor& MovePlanner::SuccessorTo(const Pod& pod) {
  const auto [entry, is_new] = successors_.try_emplace(&pod);
  if (!is_new) return entry->second;
  if (is_live())
    work_ += 1 + (pod.volumes.empty() ? 0 : cluster_.ledger.id_limit() / kNodesPerWork);
  return entry->second = MakeSuccessor(pod);
}

std::optional<std::vector<AssignedPod>> MovePlanner::WithFollowers(
    absl::Span<const AssignedPod> chosen) {
  const auto consents = [&](const AssignedPod& one) { return Consents(*one.pod); };
  if (!std::ranges::all_of(chosen, consents) || !preemption_.CostOf(preemptor_, chosen))
    return std::nullopt;
  std::vector<AssignedPod> all = preemption_.WithGangs(chosen);
  const bool all_return = std::ranges::all_of(all, [&](const AssignedPod& assigned_pod) {
    return consents(assigned_pod) && SuccessorTo(*assigned_pod.pod).pod != nullptr;
  });
  return all_return ? std::optional(std::move(all)) : std::nullopt;
}

std::string MovePlanner::WhyItStays(const Pod& pod) {
  if (!pod.bound) return "it has room there, and has yet to start";
  if (pod.batch.permanent) return "it is a system pod, or a DaemonSet's";
  if (const Successor& next = SuccessorTo(pod); next.pod == nullptr) return next.why_none;
  if (!Consents(pod)) return "berth.dev/movable or an autoscaler's mark forbids moving it";
  if (!pod.batch.evictable) {
    return pod.batch.may_borrow ? "it is outside Berth's node pool"
                                : "volcano.sh/preemptable protects it";
  }
  if (!pod.batch.gang.empty() && pod.batch.gang == mover_.batch.gang)
    return "it is a member of the same gang";
  if (const int64_t priority = lister_.PriorityOf(pod); priority >= preemptor_.priority)
    return absl::StrCat("it has a higher priority, ", priority);
  return "";
}

std::string MovePlanner::WhyNotMoved(absl::Span<const AssignedPod> chosen) {
  if (std::string own = WhyItStays(*chosen.back().pod); !own.empty()) return own;
  for (const AssignedPod& follower : preemption_.WithGangs(chosen)) {
    if (const std::string why = WhyItStays(*follower.pod); !why.empty()) {
      return absl::StrCat("its gang would move whole, and pod ", follower.pod->key,
                          " may not: ", why);
    }
  }
  if (!preemption_.MayEvict(preemptor_, *chosen.back().pod))
    return "it or the job has no requests, and such pods take no part in evictions";
  // The planner's own has noted the protections of other pods too.
  PreemptionState alone(context_, shares_, departures_);
  alone.CostOf(preemptor_, chosen);
  const std::string protection = alone.DescribeProtectionInTheWay(preemptor_);
  return protection.empty() ? "a pod that is about to start counts on it" : protection;
}

bool MovePlanner::MayMove(const AssignedPod& assigned_pod) {
  const auto [entry, is_new] = may_move_.try_emplace(assigned_pod.pod);
  if (!is_new) return entry->second;
  // Parsing a successor is slow, so a live search leaves that until a set would clear a node.
  entry->second = is_live() ? Consents(*assigned_pod.pod) &&
                                  preemption_.CostOf(preemptor_, {assigned_pod}).has_value()
                            : WithFollowers({assigned_pod}).has_value();
  return entry->second;
}

std::vector<AssignedPod> MovePlanner::ListAll() {
  std::vector<AssignedPod> all;
  for (NodeId node = 0; node < context_.ledger.id_limit(); ++node) {
    for (const auto& [pod, allocation] : context_.ledger.info(node).allocations()) {
      if (MayMove({pod, node})) all.push_back({pod, node});
    }
  }
  std::ranges::sort(all, {}, [](const AssignedPod& assigned_pod) {
    return std::tie(assigned_pod.node, assigned_pod.pod->key);
  });
  return all;
}

Relocation MovePlanner::FindPlaces(std::vector<AssignedPod> moved,
                                   const absl::flat_hash_set<std::string>* except_nodes) {
  work_ += 1 + std::ssize(moved);
  std::ranges::sort(moved, IsLarger, [](const AssignedPod& assigned_pod) -> const Pod& {
    return *assigned_pod.pod;
  });
  // By the successor.
  absl::flat_hash_map<const Pod*, size_t> positions;
  // Each without its members that move, and with the position of its job.
  absl::node_hash_map<std::string, std::pair<Gang, size_t>> gangs;
  std::vector<Job> jobs;
  for (const AssignedPod& assigned_pod : moved) {
    const std::shared_ptr<const Pod> successor = SuccessorTo(*assigned_pod.pod).pod;
    positions.emplace(successor.get(), positions.size());
    if (assigned_pod.pod->batch.gang.empty()) {
      jobs.push_back({.members = {{successor, except_nodes}}, .explain = false});
      continue;
    }
    const auto [entry, is_new] = gangs.try_emplace(assigned_pod.pod->batch.gang,
                                                   lister_.GangOf(*assigned_pod.pod), jobs.size());
    auto& [gang, position] = entry->second;
    if (is_new) jobs.push_back({.gang = &gang, .explain = false});
    std::erase_if(gang.assigned_pods,
                  [&](const AssignedPod& member) { return member.pod == assigned_pod.pod; });
    jobs[position].members.push_back({successor, except_nodes});
  }
  CycleResult cycle = RunCycle(context_, jobs, CycleMode::kFreeRoomOnly);
  Relocation relocation{.moved = std::move(moved),
                        .places = std::vector<Placement>(positions.size())};
  for (ScheduleResult& scheduled : cycle.scheduled) {
    for (Placement& place : scheduled.places) {
      const size_t position = positions.at(place.allocation.pod.get());
      relocation.places[position] = std::move(place);
    }
  }
  return relocation;
}

std::optional<Relocation> MovePlanner::Reschedule(
    std::vector<AssignedPod> moved, const absl::flat_hash_set<std::string>* except_nodes) {
  Relocation relocation = FindPlaces(std::move(moved), except_nodes);
  if (std::ranges::any_of(relocation.places, IsNoPlace)) return std::nullopt;
  return relocation;
}

absl::flat_hash_set<const Pod*> MovePlanner::ListWithoutPlace(
    std::vector<AssignedPod> moved, const absl::flat_hash_set<std::string>* except_nodes) {
  const Relocation relocation = FindPlaces(std::move(moved), except_nodes);
  absl::flat_hash_set<const Pod*> pods;
  for (size_t i = 0; i < relocation.moved.size(); ++i) {
    if (IsNoPlace(relocation.places[i])) pods.insert(relocation.moved[i].pod);
  }
  return pods;
}

}  // namespace berth
