#ifndef BERTH_CORE_MODEL_VERDICTS_H_
#define BERTH_CORE_MODEL_VERDICTS_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/model/pool.h"

namespace berth {

enum class Match : uint8_t { kUnknown, kFalse, kTrue, kError };

// The value of one CEL expression on each DRA device. The engine's host evaluates them.
struct Verdicts {
  // By `PoolDevice::id`.
  std::vector<Match> by_device;
  // The message of one kError.
  std::string error;
  // If not empty, why it is of no use on any device, as in "does not compile: ...".
  std::string fault;

  Match On(int32_t id) const {
    if (!fault.empty()) return Match::kError;
    return std::cmp_less(id, by_device.size()) ? by_device[id] : Match::kUnknown;
  }
};

// The verdicts of a request's selectors, in order. One that has none yet is null.
using Selection = absl::InlinedVector<std::shared_ptr<const Verdicts>, 2>;

// The first value that is not true, and the position of its selector.
inline std::pair<Match, size_t> Select(const Selection& selection, const PoolDevice& device) {
  for (size_t i = 0; i < selection.size(); ++i) {
    const Match match = selection[i] == nullptr ? Match::kUnknown : selection[i]->On(device.id);
    if (match != Match::kTrue) return {match, i};
  }
  return {Match::kTrue, 0};
}

}  // namespace berth

#endif  // BERTH_CORE_MODEL_VERDICTS_H_
