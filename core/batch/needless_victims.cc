#include "core/batch/needless_victims.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <ranges>
#include <string_view>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/batch/queue_rules.h"
#include "core/fit/cluster_rules.h"
#include "core/placement/as_planned.h"

namespace berth {
namespace {

bool NeedsVictims(const ScheduleResult& result) {
  return !result.victims.empty() || !result.also_awaits.empty();
}

class Sparer {
 public:
  Sparer(const CycleContext& context, PreemptionState& preemption, Transaction& transaction)
      : context_(context), preemption_(preemption), transaction_(transaction) {}

  void Run(std::vector<ScheduleResult>& results) && {
    for (const ScheduleResult& result : results) NoteEntangled(result);
    for (ScheduleResult& result : std::views::reverse(results)) {
      if (!NeedsVictims(result)) continue;
      for (Placement& place : result.places) nodes_[place.node].places.push_back(&place);
      SpareVictimsOf(result);
      for (const Victim& victim : result.victims)
        nodes_[victim.place.node].victims.push_back(victim.place.allocation.pod);
    }
    for (ScheduleResult& result : results) AwaitOthers(result);
  }

 private:
  struct Node {
    // A pod with cluster rules or claims may need a victim here gone for more than its room.
    bool is_entangled = false;
    // Of the results after the one in hand.
    std::vector<std::shared_ptr<const Pod>> victims;
    // Of those too, and of that one. The last in the cycle is first.
    std::vector<Placement*> places;
  };

  void NoteEntangled(const ScheduleResult& result) {
    const auto has_rules = [&](const Placement& place) {
      return !ClusterRules(*place.allocation.pod, context_.ledger).empty() ||
             place.allocation.pod->ClaimsReachOtherNodes();
    };
    if (!NeedsVictims(result) || std::ranges::none_of(result.places, has_rules)) return;
    for (const Placement& place : result.places) nodes_[place.node].is_entangled = true;
    for (const Victim& victim : result.victims) nodes_[victim.place.node].is_entangled = true;
  }

  bool HaveLaterNeighbours(absl::Span<const Victim> victims) {
    return std::ranges::any_of(
        victims, [&](const Victim& victim) { return !nodes_[victim.place.node].victims.empty(); });
  }

  // Tries each gang as a whole, and then each pod.
  void SpareVictimsOf(ScheduleResult& result) {
    if (!HaveLaterNeighbours(result.victims)) return;
    absl::btree_map<std::string_view, std::vector<Victim>> by_gang;
    for (const Victim& victim : result.victims) {
      const std::string& gang = victim.place.allocation.pod->batch.gang;
      if (!gang.empty() && !victim.was_leaving) by_gang[gang].push_back(victim);
    }
    for (const auto& [gang, victims] : by_gang) {
      if (victims.size() > 1) Spare(victims);
    }
    std::erase_if(result.victims, [&](const Victim& victim) {
      if (victim.was_leaving ||
          (!spared_.contains(victim.place.allocation.pod.get()) && !Spare({&victim, 1})))
        return false;
      // So that its preemptor is treated below as those that shared its room are.
      result.also_awaits.push_back(victim.place.allocation.pod);
      return true;
    });
  }

  // The victims are of one job.
  bool Spare(absl::Span<const Victim> victims) {
    const auto is_entangled = [&](const Victim& v) { return nodes_[v.place.node].is_entangled; };
    if (!HaveLaterNeighbours(victims) || std::ranges::any_of(victims, is_entangled) ||
        !preemption_.JobGoesOn(victims))
      return false;

    const size_t start = transaction_.size();
    absl::flat_hash_map<Placement*, Placement> moved;
    if (!std::ranges::all_of(victims, [&](const Victim& v) { return PutBack(v.place, moved); })) {
      transaction_.RollBackTo(start);
      return false;
    }
    for (auto& [planned, place] : moved) *planned = std::move(place);
    for (const Victim& victim : victims)
      spared_.emplace(victim.place.allocation.pod.get(), victim.place.node);
    return true;
  }

  std::optional<Placement> Fit(const Placement& place) const {
    return FitAsPlanned(place.allocation.pod, place, context_.settings, context_.ledger,
                        ClusterRules::Scope::kAnyOrder);
  }

  // If planned pods have taken its cards, they get others on the node.
  bool PutBack(const Placement& victim, absl::flat_hash_map<Placement*, Placement>& moved) {
    std::optional<Placement> place = Fit(victim);
    if (!place || CheckQueue(*victim.allocation.pod, &*place, context_.queues, context_.ledger))
      return false;
    absl::Span<Placement* const> in_the_way;
    if (!KeepsToPlan(place->allocation, victim.allocation)) {
      in_the_way = nodes_[victim.node].places;
      for (const Placement* other : in_the_way)
        transaction_.Remove(other->node, *other->allocation.pod);
    }
    transaction_.Add(victim.node, victim.allocation);
    return std::ranges::all_of(std::views::reverse(in_the_way), [&](Placement* other) {
      place = Fit(*other);
      if (!place || CheckQueue(*other->allocation.pod, &*place, context_.queues, context_.ledger,
                               Turn::kPast))
        return false;
      transaction_.Add(place->node, place->allocation);
      moved.insert_or_assign(other, *place);
      return true;
    });
  }

  // In place of each spared pod, the result awaits the victims of that pod's node.
  void AwaitOthers(ScheduleResult& result) {
    absl::flat_hash_set<const Pod*> awaited;
    for (const Victim& victim : result.victims) awaited.insert(victim.place.allocation.pod.get());
    for (const std::shared_ptr<const Pod>& pod : std::exchange(result.also_awaits, {})) {
      const auto found = spared_.find(pod.get());
      for (const auto& other :
           found == spared_.end() ? std::vector{pod} : nodes_[found->second].victims) {
        if (awaited.insert(other.get()).second) result.also_awaits.push_back(other);
      }
    }
  }

  const CycleContext& context_;
  PreemptionState& preemption_;
  Transaction& transaction_;
  absl::flat_hash_map<NodeId, Node> nodes_;
  absl::flat_hash_map<const Pod*, NodeId> spared_;
};

}  // namespace

void SpareNeedlessVictims(const CycleContext& context, PreemptionState& preemption,
                          Transaction& transaction, std::vector<ScheduleResult>& results) {
  Sparer(context, preemption, transaction).Run(results);
}

}  // namespace berth
