#ifndef BERTH_CORE_KUBE_POLICY_NAMES_H_
#define BERTH_CORE_KUBE_POLICY_NAMES_H_

#include <string_view>

#include "core/kube/faults.h"
#include "core/model/policy_choice.h"

namespace berth {

// The words for policies, which the configuration and annotations share. An unknown word is a fault
// at `field` that lists the known ones.

NodePolicyChoice::Kind ParseNodePolicy(std::string_view text, std::string_view field,
                                       Faults& faults);
std::string_view NameOf(NodePolicyChoice::Kind kind);

// One word, or a comma list as in HAMi.
CardPolicyChoice ParseCardPolicy(std::string_view text, std::string_view field, Faults& faults);

// Whether it is MostAllocated rather than LeastAllocated.
bool ParseStrategyType(std::string_view text, std::string_view field, Faults& faults);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_POLICY_NAMES_H_
