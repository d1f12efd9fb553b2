#ifndef BERTH_CORE_BATCH_DOMAIN_CHOICE_H_
#define BERTH_CORE_BATCH_DOMAIN_CHOICE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "berth/v1/refusal.pb.h"
#include "core/batch/cycle_context.h"
#include "core/batch/eventual_fit.h"
#include "core/batch/gang_allocator.h"
#include "core/batch/job.h"
#include "core/batch/topology.h"
#include "core/model/batch.h"

namespace berth {

// Tries a unit in the network domains that it may use, and then anywhere if it may.
//
// Free room anywhere beats a preferred domain, so no pod is evicted only to meet a preference.
class DomainChoice {
 public:
  // The references must outlive this.
  DomainChoice(const CycleContext& context, const std::optional<TopologyConstraint>& constraint,
               absl::Span<const AssignedPod> assigned_pods);

  bool is_constrained() const { return constraint_.has_value(); }

  // Like `GangAllocator::Place`. On failure, returns the attempt in the first of `Fallbacks`.
  GangAllocator::Attempt Place(const Unit& unit, GangAllocator& allocator) const;

  // The widest domains, roomiest first, or just a null for all nodes.
  std::vector<const Domain*> Fallbacks() const;

  // As the function of that name, in the domains that the unit may use.
  std::optional<EventualFit> FindEventualFit(const Unit& unit,
                                             const absl::flat_hash_set<NodeId>& taken) const;

  // Explains a failed attempt, which must still be in the ledger.
  v1::Refusal Explain(const Job& job, const Unit& unit,
                      const GangAllocator::Attempt& attempt) const;

 private:
  std::vector<Domain> AffinityDomains(const Unit& unit) const;
  std::vector<Domain> FreestDomains(const std::string& label, const Pod& pod) const;
  GangAllocator::Attempt PlaceAnywhere(const Unit& unit, GangAllocator& allocator) const;
  bool is_required() const { return constraint_ && constraint_->required; }
  int64_t FreeCardMillis(const Domain* domain) const;
  std::vector<int64_t> PreferencesOf(const Pod& pod) const;
  std::optional<GangAllocator::Attempt> PlaceInFreeDomain(const Unit& unit,
                                                          GangAllocator& allocator) const;

  const CycleContext& context_;
  const std::optional<TopologyConstraint>& constraint_;
  // Within each level, the fullest domain is first.
  std::vector<std::vector<const Domain*>> levels_;
};

}  // namespace berth

#endif  // BERTH_CORE_BATCH_DOMAIN_CHOICE_H_
