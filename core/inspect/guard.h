#ifndef BERTH_CORE_INSPECT_GUARD_H_
#define BERTH_CORE_INSPECT_GUARD_H_

#include <functional>

#include "absl/functional/function_ref.h"

namespace berth {

// Runs `step` while nothing else uses the engine. Decisions wait meanwhile, so steps are short, and
// no pointer into the cluster lasts from one to the next.
using Guard = std::function<void(absl::FunctionRef<void()> step)>;

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_GUARD_H_
