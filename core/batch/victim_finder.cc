#include "core/batch/victim_finder.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/batch/gang_search.h"
#include "core/fit/device_match.h"
#include "core/fit/host_rules.h"
#include "core/model/device.h"

namespace berth {
namespace {

// Bounds the heaps' memory.
constexpr size_t kMaxHeaps = 64;
constexpr int kMaxNodesForWideClaims = 16;

bool MayUse(const Member& member, const NodeFilter& filter, const Domain* domain,
            const NodeInfo& info) {
  return (domain == nullptr || std::ranges::binary_search(*domain, info.id())) &&
         filter.Admits(info) && !member.RulesOut(info);
}

// How many pods of at most `each` must go to free `lacking`.
int64_t PodsToFree(int64_t lacking, int64_t each) {
  return lacking <= 0 || each == 0 ? 0 : (lacking + each - 1) / each;
}

}  // namespace

const VictimFinder::Summary& VictimFinder::SummaryOf(NodeId node) {
  const Ledger& ledger = context_.ledger;
  summaries_.resize(ledger.id_limit());
  Summary& summary = summaries_[node];
  if (summary.revision == ledger.revision(node)) return summary;
  if (summary.cheapest) by_cheapest_.erase({*summary.cheapest, node});
  summary = {ledger.revision(node)};
  bool has_gangs = false;
  for (const auto& [pod, allocation] : ledger.info(node).allocations()) {
    if (!pod->bound || !pod->batch.evictable) continue;
    const EvictionCost cost = preemption_.LeastCostOf(*pod);
    const int32_t priority = context_.lister.PriorityOf(*pod);
    summary.lowest_priority =
        summary.cheapest ? std::min(summary.lowest_priority, priority) : priority;
    summary.ages.push_back(cost.age);
    summary.lost_work.push_back(cost.lost_work);
    has_gangs |= !pod->batch.gang.empty();
    summary.cheapest = std::min(summary.cheapest.value_or(cost), cost);
    summary.most_cpu_millis = std::max(summary.most_cpu_millis, pod->request->launch.cpu_millis);
    // A pod with no record may be on every card.
    const bool is_unaccounted = allocation.device_shares.empty() && allocation.claims.empty() &&
                                !pod->request->cards.empty();
    size_t cards = allocation.device_shares.size();
    for (const ClaimUse& use : allocation.claims) cards += use.claim->results.size();
    summary.most_cards = std::max<int64_t>(
        summary.most_cards,
        is_unaccounted || !allocation.broken_records.empty() ? kMaxDevicesPerNode : cards);
  }
  if (has_gangs) {
    summary.ages.clear();
    summary.lost_work.clear();
  }
  std::ranges::sort(summary.ages);
  std::ranges::sort(summary.lost_work);
  if (summary.cheapest) by_cheapest_.emplace(*summary.cheapest, node);
  return summary;
}

std::optional<EvictionCost> VictimFinder::LeastCost(const Preemptor& preemptor, const Pod& pod,
                                                    NodeId node) {
  const Summary& summary = SummaryOf(node);
  if (!summary.cheapest) return std::nullopt;
  if (!preemptor.by_reclaim && !preemptor.by_overrun &&
      summary.lowest_priority >= preemptor.priority) {
    return std::nullopt;
  }
  const NodeLoad& load = context_.ledger.info(node).load();
  const Headroom needed = LeastHeadroom(*pod.request);
  if (needed.cpu_millis > load.allocatable.cpu_millis ||
      needed.memory_bytes > load.allocatable.memory_bytes ||
      std::cmp_greater(needed.idle_cards, load.devices.size())) {
    return std::nullopt;
  }
  EvictionCost least = *summary.cheapest;
  if (least.pods == 0) return least;
  const Headroom& room = context_.ledger.headroom(node);
  const int64_t pods =
      std::max(PodsToFree(needed.cpu_millis - room.cpu_millis, summary.most_cpu_millis),
               PodsToFree(needed.idle_cards - room.idle_cards, summary.most_cards));
  if (pods <= least.pods) return least;
  if (summary.ages.empty())
    return EvictionCost{least.highest_rank, least.broken_jobs, pods, -absl::InfiniteDuration(),
                        least.lost_work};
  if (pods > std::ssize(summary.ages)) return std::nullopt;
  return EvictionCost{least.highest_rank, pods, pods, summary.ages[pods - 1],
                      std::reduce(summary.lost_work.begin(), summary.lost_work.begin() + pods)};
}

void VictimFinder::SortNodes() {
  context_.ledger.ForEachChanged(sorted_at_, [&](NodeId node) { SummaryOf(node); });
}

void VictimFinder::CatchUp(const Domain* domain, absl::FunctionRef<void(NodeId)> add, Heap& heap) {
  const Ledger& ledger = context_.ledger;
  if (domain == nullptr) SortNodes();
  if (heap.revision && ledger.ChangesSince(*heap.revision)) {
    ledger.ForEachChanged(heap.revision, add);
    return;
  }
  heap = {.revision = ledger.revision()};
  if (domain != nullptr) std::ranges::for_each(*domain, add);
}

// Takes in nodes until none of the rest could come before the heap's top.
void VictimFinder::TakeInContenders(absl::FunctionRef<void(NodeId)> add, Heap& heap) const {
  for (auto next = heap.reached ? by_cheapest_.upper_bound(*heap.reached) : by_cheapest_.begin();
       next != by_cheapest_.end(); ++next) {
    if (!heap.entries.empty() && Entry{next->first, next->second} < heap.entries.top()) return;
    heap.reached = *next;
    add(next->second);
  }
}

std::optional<VictimSet> VictimFinder::Find(const Preemptor& preemptor, const Member& member,
                                            const Domain* domain) {
  const Pod& pod = *member.pod;
  const NodeFilter filter(context_.settings, context_.ledger, pod);
  if (!filter.rules().why_not_ready().empty()) return std::nullopt;
  std::optional<VictimSet> found = FindOnOneNode(preemptor, member, filter, domain);
  if (pod.claims.empty()) return found;

  if (std::ranges::any_of(pod.claims, &PodClaim::is_wide)) {
    std::optional<VictimSet> other = FindElsewhere(preemptor, member, filter, domain);
    if (other && (!found || other->cost < found->cost)) found = std::move(other);
  }
  return found && AwaitsClearing(preemptor, member, filter, domain, *found) ? std::nullopt : found;
}

// A claim is cleared a moment after its pods have gone. The member evicts nobody meanwhile if that
// would give it room, or let it do with cheaper victims than those `found`.
bool VictimFinder::AwaitsClearing(const Preemptor& preemptor, const Member& member,
                                  const NodeFilter& filter, const Domain* domain,
                                  const VictimSet& found) {
  const DeviceMatch match(*member.pod->request, context_.ledger);
  // A younger victim is not worth a wait.
  EvictionCost to_beat = found.cost;
  to_beat.age = -absl::InfiniteDuration();
  return std::ranges::any_of(abandoned_, [&](const auto& entry) {
    const NodeInfo& info = context_.ledger.info(entry.first);
    const auto is_of_use = [&](const ClaimUse& use) {
      return match.MatchesAny(*use.claim, info.node());
    };
    if (!MayUse(member, filter, domain, info) || std::ranges::none_of(entry.second, is_of_use))
      return false;
    if (info.id() == found.node) return true;
    NodeInfo copy = info;
    copy.CountClaims({.claims = entry.second}, -1);
    if (filter.CheckRoom(copy) != nullptr) return true;
    if (CheapestOn(info.id()).value_or(to_beat) >= to_beat) return false;
    const auto other = CheapestVictims(context_, preemption_, preemptor, filter, copy, {});
    return other && other->cost < to_beat;
  });
}

// Every node has much the same victims, so it tries only the emptiest few.
std::optional<VictimSet> VictimFinder::FindElsewhere(const Preemptor& preemptor,
                                                     const Member& member, const NodeFilter& filter,
                                                     const Domain* domain) {
  const DeviceMatch match(*member.pod->request, context_.ledger);
  const auto is_wide = [&](const PoolView& view) {
    return view.pool->is_wide && match.MatchesAny(view);
  };
  int tried = 0;
  for (const NodeId node : EmptiestFirst(context_.ledger, domain)) {
    const NodeInfo& info = context_.ledger.info(node);
    if (!MayUse(member, filter, nullptr, info) || std::ranges::none_of(info.node().pools, is_wide))
      continue;
    std::optional<VictimSet> found =
        CheapestVictims(context_, preemption_, preemptor, filter, info, {}, true);
    if (found && !found->chosen.empty()) return found;
    if (++tried == kMaxNodesForWideClaims) break;
  }
  return std::nullopt;
}

std::optional<VictimSet> VictimFinder::FindOnOneNode(const Preemptor& preemptor,
                                                     const Member& member, const NodeFilter& filter,
                                                     const Domain* domain) {
  const Pod& pod = *member.pod;
  if (!filter.rules().empty() && pod.shared_constraints.get() == nullptr) {
    // Most pods have volumes that rule out few nodes, so the cheapest room for the shape will do.
    const NodeFilter by_shape(context_.settings, filter.quota_left(), ClusterRules(),
                              ClaimContext::Of(pod, context_.ledger), pod);
    if (std::optional<VictimSet> found = Search(preemptor, member, by_shape, domain)) {
      const NodeInfo& info = context_.ledger.info(found->node);
      if (filter.Admits(info) && filter.rules().Allow(info, {}, nullptr)) return found;
    }
  }
  return Search(preemptor, member, filter, domain);
}

std::optional<VictimSet> VictimFinder::Search(const Preemptor& preemptor, const Member& member,
                                              const NodeFilter& filter, const Domain* domain) {
  const Pod& pod = *member.pod;
  // Pods can share a heap unless their labels, cluster rules, vetoed nodes or running gang members
  // matter.
  const bool is_unique =
      member.except_nodes != nullptr || !filter.rules().empty() ||
      !filter.joined_claims().empty() || !context_.ledger.sharing_terms().empty() ||
      (!pod.batch.gang.empty() && !context_.lister.GangOf(pod).assigned_pods.empty());
  if (heaps_.size() >= kMaxHeaps) heaps_.clear();
  Heap own;
  Heap& heap = is_unique
                   ? own
                   : heaps_[{pod.request.get(), pod.namespace_name(),
                             preemptor.RightsIn(context_.queues), domain, member.except_models}];
  const Ledger& ledger = context_.ledger;
  const auto add = [&](NodeId node) {
    if (domain != nullptr && !std::ranges::binary_search(*domain, node)) return;
    const std::optional<EvictionCost> least = LeastCost(preemptor, pod, node);
    if (least && MayUse(member, filter, nullptr, ledger.info(node)))
      heap.entries.push({*least, node, ledger.revision(node)});
  };
  CatchUp(domain, add, heap);

  while (true) {
    if (domain == nullptr) TakeInContenders(add, heap);
    if (heap.entries.empty()) return std::nullopt;

    Entry top = heap.entries.top();
    const bool is_current = top.revision == context_.ledger.revision(top.node);
    // Evictions elsewhere may have used up a budget, a queue's surplus or a gang's elastic members.
    if (is_current && !top.chosen.empty() &&
        preemption_.CostOf(preemptor, top.chosen) == top.cost) {
      return VictimSet{std::move(top.chosen), top.cost, top.node};
    }
    heap.entries.pop();
    if (!is_current) continue;
    std::optional<VictimSet> found =
        CheapestVictims(context_, preemption_, preemptor, filter, ledger.info(top.node), top.cost);
    if (!found || found->chosen.empty()) continue;
    heap.entries.push({found->cost, top.node, top.revision, std::move(found->chosen)});
  }
}

}  // namespace berth
