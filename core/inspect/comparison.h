#ifndef BERTH_CORE_INSPECT_COMPARISON_H_
#define BERTH_CORE_INSPECT_COMPARISON_H_

#include "absl/types/span.h"
#include "berth/v1/plan.pb.h"
#include "berth/v1/state.pb.h"

namespace berth {

// `problems` are those of the changes that led to `after`.
v1::Comparison Compare(const v1::Plan& before, const v1::Plan& after,
                       absl::Span<const v1::Problem> problems);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_COMPARISON_H_
