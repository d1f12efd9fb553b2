#ifndef BERTH_CORE_FIT_CONTAINER_BOUND_H_
#define BERTH_CORE_FIT_CONTAINER_BOUND_H_

#include "absl/types/span.h"
#include "core/ledger/node_info.h"
#include "core/model/request.h"

namespace berth {

// False if the cards cannot seat all the containers that run together, even if each card could take
// the smallest of them. A search would try every order before it found that out.
bool MayFitAllContainers(absl::Span<const CardDemand> demands, const NodeLoad& load);

}  // namespace berth

#endif  // BERTH_CORE_FIT_CONTAINER_BOUND_H_
