#ifndef BERTH_CORE_POLICY_NODE_POLICY_H_
#define BERTH_CORE_POLICY_NODE_POLICY_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/fit/assignment.h"
#include "core/ledger/node_info.h"

namespace berth {

// Scores count as no further from zero than this.
inline constexpr int64_t kMaxScore = int64_t{1} << 42;

// The scale of the policies that score in cards, to which links add their worth.
inline constexpr double kUnitsPerCard = 1e9;

// Rounds to the nearest score.
inline int64_t ToScore(double value) {
  const double bounded = std::clamp<double>(value, -kMaxScore, kMaxScore);
  return static_cast<int64_t>(bounded + std::copysign(0.5, bounded));
}

// Says how well a node suits one pod that fits there.
class NodePolicy {
 public:
  virtual ~NodePolicy() = default;

  // Higher is better. `info` does not hold the pod yet. The score may depend on nothing that
  // changes but `info`, as it is kept until the node changes.
  virtual int64_t Score(const NodeInfo& info, const Assignment& assignment) const = 0;

  // A node with more CPU free than this scores `score` at most, so the index need not try it.
  virtual int64_t MostFreeCpuToBeat(int64_t /*score*/) const { return kUnlimited; }

  // As for `CardPolicy`.
  virtual bool ReadsBeyondLoad() const { return false; }
};

}  // namespace berth

#endif  // BERTH_CORE_POLICY_NODE_POLICY_H_
