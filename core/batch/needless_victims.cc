#include "core/batch/needless_victims.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <ranges>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/batch/queue_rules.h"
#include "core/fit/cluster_rules.h"
#include "core/placement/as_planned.h"

namespace berth {
namespace {

// Whether the pods need a victim gone only for what `CanStay` checks: its room, or its part of a
// quota or of a queue's limit.
bool NeedsOnlyRoom(const ScheduleResult& result, const CycleContext& context) {
  return std::ranges::all_of(result.places, [&](const Placement& place) {
    const Pod& pod = *place.allocation.pod;
    return ClusterRules(pod, context.ledger).empty() && pod.batch.may_borrow;
  });
}

bool CanStay(const Victim& victim, const CycleContext& context, PreemptionState& preemption) {
  const Allocation& allocation = victim.place.allocation;
  if (victim.was_leaving || !preemption.JobGoesOn(*allocation.pod)) return false;
  const std::optional<Placement> place =
      FitAsPlanned(allocation.pod, victim.place, context.settings, context.ledger,
                   ClusterRules::Scope::kAnyOrder);
  return place && KeepsToPlan(place->allocation, allocation) &&
         !CheckQueue(*allocation.pod, &*place, context.queues, context.ledger);
}

// The nodes on which some pod may need a victim gone for more than its room.
absl::flat_hash_set<NodeId> FindEntangled(const std::vector<ScheduleResult>& results,
                                          const CycleContext& context) {
  absl::flat_hash_set<NodeId> entangled;
  for (const ScheduleResult& result : results) {
    if ((result.victims.empty() && result.also_awaits.empty()) || NeedsOnlyRoom(result, context))
      continue;
    for (const Placement& place : result.places) entangled.insert(place.node);
    for (const Victim& victim : result.victims) entangled.insert(victim.place.node);
  }
  return entangled;
}

using VictimsByNode = absl::flat_hash_map<NodeId, std::vector<std::shared_ptr<const Pod>>>;

// In place of each spared pod, the result awaits the victims of that pod's node.
void AwaitOthers(const absl::flat_hash_map<const Pod*, NodeId>& spared,
                 const VictimsByNode& victims, ScheduleResult& result) {
  absl::flat_hash_set<const Pod*> awaited;
  for (const Victim& victim : result.victims) awaited.insert(victim.place.allocation.pod.get());
  for (const std::shared_ptr<const Pod>& pod : std::exchange(result.also_awaits, {})) {
    const auto found = spared.find(pod.get());
    for (const auto& other : found == spared.end() ? std::vector{pod} : victims.at(found->second)) {
      if (awaited.insert(other.get()).second) result.also_awaits.push_back(other);
    }
  }
}

}  // namespace

void SpareNeedlessVictims(const CycleContext& context, PreemptionState& preemption,
                          Transaction& transaction, std::vector<ScheduleResult>& results) {
  const absl::flat_hash_set<NodeId> entangled = FindEntangled(results, context);
  // The victims of the results after the one in hand.
  VictimsByNode later;
  absl::flat_hash_map<const Pod*, NodeId> spared;
  for (ScheduleResult& result : std::views::reverse(results)) {
    std::erase_if(result.victims, [&](const Victim& victim) {
      const NodeId node = victim.place.node;
      if (!later.contains(node) || entangled.contains(node) ||
          !CanStay(victim, context, preemption))
        return false;
      transaction.Add(node, victim.place.allocation);
      spared.emplace(victim.place.allocation.pod.get(), node);
      // So that its preemptor is treated below as those that shared its room are.
      result.also_awaits.push_back(victim.place.allocation.pod);
      return true;
    });
    for (const Victim& victim : result.victims)
      later[victim.place.node].push_back(victim.place.allocation.pod);
  }
  for (ScheduleResult& result : results) AwaitOthers(spared, later, result);
}

}  // namespace berth
