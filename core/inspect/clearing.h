#ifndef BERTH_CORE_INSPECT_CLEARING_H_
#define BERTH_CORE_INSPECT_CLEARING_H_

#include <cstddef>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/ledger/node_info.h"
#include "core/model/pod.h"
#include "core/model/quota.h"
#include "core/model/settings.h"

namespace berth {

// Sets of pods whose departure from one node would let a pod fit there.
struct Clearings {
  // The smallest first. No pod of a set is needless, so an empty one means that it fits already.
  std::vector<std::vector<const Pod*>> sets;
  // No smaller set than the first was overlooked.
  bool is_complete = true;
  int steps = 0;
};

struct ClearingLimits {
  size_t sets = 1;
  // Beyond those that the first set takes.
  int steps = 0;
};

// The node must admit the pod. Unlike a search for victims, this one minds only how many pods go,
// and gives several answers, since the pods of the best may have nowhere to go.
Clearings FindClearings(const Pod& pod, const Quota& quota_left, const NodeInfo& info,
                        const Settings& settings, absl::FunctionRef<bool(const Pod&)> may_go,
                        ClearingLimits limits);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_CLEARING_H_
