#ifndef BERTH_CORE_BATCH_GANG_PLACER_H_
#define BERTH_CORE_BATCH_GANG_PLACER_H_

#include <optional>
#include <vector>

#include "berth/v1/refusal.pb.h"
#include "core/batch/cycle_context.h"
#include "core/batch/domain_choice.h"
#include "core/batch/gang_allocator.h"
#include "core/batch/unit.h"

namespace berth {

// Places one unit, each of its pod sets within a domain that it may use.
//
// Members go one by one where their policy prefers. Only if that fails does it search. Free room
// anywhere beats a preferred domain, so no pod is evicted only to meet a preference.
class GangPlacer {
 public:
  using Attempt = GangAllocator::Attempt;

  // The arguments must outlive this.
  GangPlacer(const CycleContext& context, const UnitSets& sets, GangAllocator& allocator)
      : context_(context), sets_(sets), allocator_(allocator) {}

  // As for `GangAllocator::Place`, a failed attempt stays in the ledger.
  Attempt Place(const Unit& unit);

  // Places the members one by one on just these nodes.
  Attempt PlaceWithin(const Unit& unit, const Domain& nodes);

  // Explains the failed attempt of `Place`, which must still be in the ledger.
  v1::Refusal Explain(const Job& job, const Unit& unit, const Attempt& attempt) const;

  // Where `Place` last put a set, or tried to. Unset for anywhere.
  const std::optional<Domain>& last_domain() const { return last_domain_; }

 private:
  Attempt PlaceFirstChoice(const Unit& unit, bool may_evict, const Domain* within = nullptr);
  bool KeepDomainsForFollowers(const Unit& unit, bool may_evict, DomainChoice& choice);
  Attempt PlaceSet(const PodSet& set, const Unit& unit, const Domain* within, bool may_evict);
  std::optional<Attempt> PlaceInFreeDomain(const PodSet& set, const Unit& unit,
                                           DomainChoice& choice);
  Attempt PlaceAndNarrow(const PodSet& set, const Unit& unit, const Domain* domain,
                         DomainChoice& choice);
  Attempt PlaceParts(const PodSet& set, const Unit& unit, const Domain* domain, bool may_evict);
  Attempt PlaceAnywhere(const Unit& unit, bool may_evict);
  Attempt SearchFreeRoom(const Unit& unit, const Domain* domain);
  Attempt SearchWithVictims(const Unit& unit, const Member& unfit);

  const CycleContext& context_;
  const UnitSets& sets_;
  GangAllocator& allocator_;
  std::optional<Domain> last_domain_;
};

}  // namespace berth

#endif  // BERTH_CORE_BATCH_GANG_PLACER_H_
