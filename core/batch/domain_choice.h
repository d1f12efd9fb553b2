#ifndef BERTH_CORE_BATCH_DOMAIN_CHOICE_H_
#define BERTH_CORE_BATCH_DOMAIN_CHOICE_H_

#include <deque>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/batch/cycle_context.h"
#include "core/batch/pod_sets.h"
#include "core/batch/topology.h"
#include "core/batch/unit.h"

namespace berth {

// The domains that one pod set may use, in the order in which to try them.
class DomainChoice {
 public:
  // `set` must have a topology. `within` is the domain of the set above it, or null for all nodes.
  // The arguments must outlive this.
  DomainChoice(const CycleContext& context, const PodSet& set, const Domain* within);

  // Leaves out the domains that do not suit. If none does it leaves out nothing, and returns false.
  bool KeepOnly(absl::FunctionRef<bool(const Domain&)> suits);

  // The lowest tier first. In a tier, those with room for the members that are yet to be created,
  // then those that best suit the first member's preferences, and then the fullest that has room
  // for the elastic members too, or else the roomiest. It leaves out those whose free room is
  // surely too little for `unit`.
  std::vector<const Domain*> ForFreeRoom(const Unit& unit) const;
  // The widest, the roomiest first.
  std::vector<const Domain*> Fallbacks() const { return Widest(levels_); }

  // Narrows `domain` to the fewest domains of each lower tier in which `fits` holds. It starts with
  // those of the set's other members.
  const Domain* Narrow(const Domain* domain, const Unit& unit,
                       absl::FunctionRef<bool(const Domain*)> fits);
  // Likewise for members that evict, and have found `nodes` in all of `domain`.
  const Domain* NarrowAround(const Domain* domain, absl::Span<const NodeId> nodes,
                             absl::FunctionRef<bool(const Domain*)> fits);

  // Whether some of the domains that it gave end with it.
  bool owns_domains() const { return !owned_.empty(); }

 private:
  // A domain of a lower tier, with the members that it has and those that it has room for.
  struct Part {
    int64_t members;
    int64_t room;
    const Domain* domain;
  };

  // Those of `level` that meet `within`, cut down to it.
  std::vector<const Domain*> Within(const std::vector<const Domain*>& level, const Domain* within);
  const Domain* Union(absl::Span<const Part> parts);
  const Domain* Narrow(const Domain* domain, int64_t needed, absl::Span<const NodeId> used,
                       absl::FunctionRef<int64_t(const Domain*)> room_in,
                       absl::FunctionRef<bool(const Domain*)> fits);

  const CycleContext& context_;
  const PodSet& set_;
  std::deque<Domain> owned_;
  // Within each level, the fullest domain is first.
  Topology::Levels levels_;
};

// False only if the unit cannot fit the free room of `domain`, or of all nodes for null. It reads
// just the nodes' headroom.
bool MayFitFreeRoom(const Ledger& ledger, const Unit& unit, const Domain* domain);

// The domains in which members may have to follow the first, the freest first: those of a required
// pod affinity, or those that the volume of a shared claim may be bound in.
std::vector<Domain> AffinityDomains(const CycleContext& context, const Unit& unit);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_DOMAIN_CHOICE_H_
