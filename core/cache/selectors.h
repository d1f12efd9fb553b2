#ifndef BERTH_CORE_CACHE_SELECTORS_H_
#define BERTH_CORE_CACHE_SELECTORS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "berth/v1/selectors.pb.h"
#include "core/cache/cluster_state.h"
#include "core/model/selector_work.h"

namespace berth {

// The engine has no CEL. It lists what must be evaluated, and its host gives it the verdicts. Each
// expression is evaluated once on each version of each device.

// `sign` is 1 for the expressions of an object that is added, and -1 for one that is removed.
void CountExpressions(absl::Span<const std::string> expressions, int sign, ClusterState& state);

// Drops the verdicts on devices that have gone or changed, so that their ids can be used again.
void ForgetDevices(absl::Span<const int32_t> ids, ClusterState& state);
void EvaluateAllAgain(DraState& dra);

// Nothing if every verdict is known.
std::optional<SelectorWork> NextSelectorWork(const ClusterState& state);
// Null results put the work off until the rest is done.
void FinishSelectorWork(const SelectorWork& work, const v1::SelectorResults* results,
                        ClusterState& state);

// Does all the work now.
absl::Status EvaluateSelectors(const SelectorEvaluator& evaluator, ClusterState& state);

}  // namespace berth

#endif  // BERTH_CORE_CACHE_SELECTORS_H_
