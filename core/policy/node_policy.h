#ifndef BERTH_CORE_POLICY_NODE_POLICY_H_
#define BERTH_CORE_POLICY_NODE_POLICY_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/fit/assignment.h"
#include "core/ledger/node_info.h"

namespace berth {

// Scores are clamped to plus and minus this.
inline constexpr int64_t kMaxScore = int64_t{1} << 42;

// The score of one card, for the policies that measure in cards. Links add to a score on this
// scale.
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

  // Higher is better. `info` does not include the pod yet. A score is cached until the node
  // changes, so it must not depend on anything else that changes.
  virtual int64_t Score(const NodeInfo& info, const Assignment& assignment) const = 0;

  // A node with more CPU free than this scores `score` at most, so the index need not try it.
  virtual int64_t MostFreeCpuToBeat(int64_t /*score*/) const { return kUnlimited; }

  // As for `CardPolicy`.
  virtual bool ReadsBeyondLoad() const { return false; }
};

}  // namespace berth

#endif  // BERTH_CORE_POLICY_NODE_POLICY_H_
