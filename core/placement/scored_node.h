#ifndef BERTH_CORE_PLACEMENT_SCORED_NODE_H_
#define BERTH_CORE_PLACEMENT_SCORED_NODE_H_

#include <cstdint>

#include "core/ledger/node_info.h"
#include "core/policy/node_policy.h"

namespace berth {

// A node on which a pod fits.
struct ScoredNode {
  NodeId node = 0;
  int64_t score = 0;

  bool operator==(const ScoredNode&) const = default;
};

inline bool IsBetter(const ScoredNode& a, const ScoredNode& b) {
  return a.score != b.score ? a.score > b.score : a.node < b.node;
}

// What one point of a pod's preferences adds to a score. It outweighs any policy.
inline constexpr int64_t kScorePerPreference = 4 * kMaxScore;

// The points that are part of a score.
inline int64_t PreferenceIn(int64_t score) {
  return (score - kScorePerPreference / 2) / kScorePerPreference;
}

}  // namespace berth

#endif  // BERTH_CORE_PLACEMENT_SCORED_NODE_H_
