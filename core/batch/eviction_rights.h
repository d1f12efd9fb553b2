#ifndef BERTH_CORE_BATCH_EVICTION_RIGHTS_H_
#define BERTH_CORE_BATCH_EVICTION_RIGHTS_H_

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "absl/container/btree_map.h"
#include "core/batch/cycle_context.h"
#include "core/batch/progress.h"
#include "core/batch/shares.h"
#include "core/batch/unit.h"

namespace berth {

// Decides under which rules a job may evict in one cycle: by priority, by reclaim, for overrun or
// to even out borrowers.
class EvictionRights {
 public:
  // Both must outlive this.
  EvictionRights(const CycleContext& context, const Shares& shares)
      : context_(context), shares_(shares) {}

  // Call for each job of the cycle.
  void Note(const Progress& progress);

  // Gives the unit its rights, and returns wider ones to try if those are not enough, in order.
  // Members beyond the minimum may only reclaim, unless the gang is a workload's.
  std::vector<Preemptor> Give(const Progress& progress, Unit& unit);
  // Lets no more borrowers give way in this cycle, which keeps to the limit on the rate of moves.
  void EndBalancing() { givers_.emplace(); }
  // Whether pods may be moved for a unit that lacks only room.
  bool MayDefragment(const Progress& progress, const Unit& unit) const;

 private:
  // A pod that may give way.
  struct Giver {
    AssignedPod place;
    Amounts cost;
    double cards = 0;
  };

  using GiversByQueue = absl::btree_map<QueueId, std::vector<Giver>>;

  const GiversByQueue& Givers();
  std::optional<Preemptor> Balancer(const Unit& unit);
  void KeepOwedModels(const Unit& unit, QueueId queue, Amounts& wanted) const;

  const CycleContext& context_;
  const Shares& shares_;
  // Of the partly started gangs, which may be below that of any running pod.
  int32_t lowest_priority_ = std::numeric_limits<int32_t>::max();
  // Listed on first use.
  std::optional<GiversByQueue> givers_;
};

}  // namespace berth

#endif  // BERTH_CORE_BATCH_EVICTION_RIGHTS_H_
