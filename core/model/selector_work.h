#ifndef BERTH_CORE_MODEL_SELECTOR_WORK_H_
#define BERTH_CORE_MODEL_SELECTOR_WORK_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "berth/v1/selectors.pb.h"
#include "core/model/pool.h"

namespace berth {

// One CEL expression to evaluate on some devices. It may be read on any thread.
struct SelectorWork {
  std::string expression;
  // Each pool with the positions of its devices.
  std::vector<std::pair<std::shared_ptr<const Pool>, std::vector<int32_t>>> devices;
  // That of the pools from which it was made.
  uint64_t version = 0;
  // False if no device is left to evaluate it on, and it is known to compile.
  bool is_needed = true;
};

// Evaluates a batch with Kubernetes' CEL library. It may take seconds. It fails only if it could
// not try, so a faulty expression is a result.
using SelectorEvaluator =
    std::function<absl::StatusOr<v1::SelectorResults>(const v1::SelectorBatch&)>;

// For a host that has no CEL.
inline absl::StatusOr<v1::SelectorResults> NoEvaluator(const v1::SelectorBatch& /*batch*/) {
  return absl::UnimplementedError("DRA selectors cannot be evaluated here");
}

// Checks that the evaluator has answered for each device.
absl::StatusOr<v1::SelectorResults> Evaluate(const SelectorWork& work,
                                             const SelectorEvaluator& evaluator);

}  // namespace berth

#endif  // BERTH_CORE_MODEL_SELECTOR_WORK_H_
