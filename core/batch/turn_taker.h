#ifndef BERTH_CORE_BATCH_TURN_TAKER_H_
#define BERTH_CORE_BATCH_TURN_TAKER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "core/batch/cycle_context.h"
#include "core/batch/gang_allocator.h"
#include "core/batch/gang_placer.h"
#include "core/batch/preemption_state.h"
#include "core/batch/unit.h"

namespace berth {

// Tries a unit under each of its rights to evict, the narrowest first, so that siblings settle
// before another department loses a pod.
class TurnTaker {
 public:
  using Attempt = GangAllocator::Attempt;

  // The arguments must outlive this.
  TurnTaker(const CycleContext& context, const PreemptionState& preemption,
            GangAllocator& allocator)
      : context_(context), preemption_(preemption), allocator_(allocator) {}

  // The unit keeps the rights of the last attempt. If that failed, it stays in the ledger.
  Attempt Place(Unit& unit, const UnitSets& sets, absl::Span<const Preemptor> wider,
                GangPlacer& placer);

  // Places a gang's first pods together with stand-ins for their followers. Nothing if they have
  // none. The stand-ins are not in the result. A failure changes nothing.
  std::optional<Attempt> PlaceWithFollowers(const Unit& unit, const Gang* gang,
                                            std::vector<Preemptor> wider);

 private:
  // A unit's shapes, missing members, queue and priority.
  using Kind = std::tuple<std::vector<const Request*>, int32_t, QueueId, int32_t>;

  Attempt PlaceWithRights(const Unit& unit, GangPlacer& placer, GangAllocator::Mark start);
  Attempt PlaceWithinLimits(const Unit& unit, GangPlacer& placer, GangAllocator::Mark start);
  Domain OtherNodesFor(const Unit& unit) const;

  const CycleContext& context_;
  const PreemptionState& preemption_;
  GangAllocator& allocator_;
  // Those that could not keep to their share, since the last unit that was placed.
  absl::flat_hash_set<Kind> unsettled_;
};

}  // namespace berth

#endif  // BERTH_CORE_BATCH_TURN_TAKER_H_
