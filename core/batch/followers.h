#ifndef BERTH_CORE_BATCH_FOLLOWERS_H_
#define BERTH_CORE_BATCH_FOLLOWERS_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "core/batch/cycle_context.h"
#include "core/batch/pod_sets.h"
#include "core/batch/topology.h"
#include "core/batch/unit.h"
#include "core/model/pod.h"

namespace berth {

// Some operators create a gang's workers only once its leader has a node. These *followers* do not
// exist when the leader is placed. So stand-ins are placed with it, or failing that their room is
// estimated.

// The stand-ins for the followers of these members. Empty if they have none.
std::vector<Member> StandInsFor(absl::Span<const Member* const> members);

// Whether the unit chooses a required domain for followers.
bool ConfinesFollowers(const Unit& unit);

// Whether that is the one domain of `set`, which all its followers must share.
bool MustHoldFollowers(const PodSet& set, const Unit& unit);

// False only if the unit and its followers could not fit the domain even if it were empty.
bool IsLargeEnough(const Unit& unit, const CycleContext& context, const Domain& domain);
// The same beside the pods that stay, and the followers of other gangs.
bool CouldHoldFollowers(const Unit& unit, const CycleContext& context, const Domain& domain,
                        absl::FunctionRef<bool(const Pod&)> stays);

// How well the domain suits the unit's followers, or zero if it has none. It is highest if they
// have room. A domain that is only busy beats one that is too small.
int64_t RateForFollowers(const Unit& unit, const CycleContext& context, const Domain* domain);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_FOLLOWERS_H_
