#ifndef BERTH_CORE_FIT_CONTAINER_BOUND_H_
#define BERTH_CORE_FIT_CONTAINER_BOUND_H_

#include "absl/types/span.h"
#include "core/ledger/node_info.h"
#include "core/model/request.h"

namespace berth {

// A quick test before the search. False if the cards cannot take all the containers that run
// together, even if each card got the smallest of them. The search would try every order to find
// that out.
bool MayFitAllContainers(absl::Span<const CardDemand> demands, const NodeLoad& load);

}  // namespace berth

#endif  // BERTH_CORE_FIT_CONTAINER_BOUND_H_
