#ifndef BERTH_CORE_PLACEMENT_RANKING_H_
#define BERTH_CORE_PLACEMENT_RANKING_H_

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "absl/base/prefetch.h"
#include "absl/container/inlined_vector.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/placement/scored_node.h"

namespace berth {

// A score for each node, in a tournament tree. Changing one and reading the best take logarithmic
// time.
class Ranking {
 public:
  // How many nodes it has room for.
  size_t capacity() const { return level_starts_.size() > 1 ? level_starts_[1] : 0; }

  // Replaces every score. `score_of(node, score)` returns whether the pod fits.
  void Fill(NodeId nodes, auto score_of) {
    Resize(nodes);
    // Last first, so that the nodes that lead their states are the last to be given pods.
    for (NodeId node = nodes - 1; node >= 0; --node) {
      int64_t score = 0;
      if (!score_of(node, score)) continue;
      keys_[node] = KeyOf(node, score);
      SetHasScore(node, true);
    }
    PlayAllMatches();
  }

  bool HasScore(size_t node) const { return (has_score_[node / 64] >> node % 64 & 1) != 0; }

  // Starts loading what `Set` will need, which is seldom in the cache when there are many shapes.
  void Prefetch(NodeId node) const {
    absl::PrefetchToLocalCacheForWrite(&keys_[node]);
    absl::PrefetchToLocalCacheForWrite(&keys_[level_starts_[1] + node / kArity]);
  }

  void Set(NodeId node, std::optional<int64_t> score) {
    SetHasScore(node, score.has_value());
    const Key key = KeyOf(node, score);
    if (keys_[node] != key) Replay(node, key);
  }

  // Up to `limit` nodes, best first.
  std::vector<ScoredNode> Best(size_t limit) const;
  // Every node with a score, by id.
  std::vector<ScoredNode> All() const;

 private:
  // Packs a node and its score into a key that is larger for the better node.
  using Key = int64_t;
  static constexpr Key kNoScore = std::numeric_limits<Key>::min();

  // The keys of one match fill one cache line.
  static constexpr size_t kArity = 8;

  static Key KeyOf(NodeId node, std::optional<int64_t> score) {
    return score ? *score * kMaxNodes + (kMaxNodes - 1 - node) : kNoScore;
  }
  static ScoredNode Unpack(Key key);

  void SetHasScore(size_t node, bool has) {
    if (HasScore(node) != has) has_score_[node / 64] ^= uint64_t{1} << node % 64;
  }

  void Resize(NodeId nodes);
  Key WinnerOf(size_t level, size_t match) const;
  void PlayAllMatches();
  void Replay(size_t position, Key key);

  // The nodes' keys, then each level of winners. The last level is the one overall winner.
  std::vector<Key> keys_;
  absl::InlinedVector<size_t, 8> level_starts_;
  // A bit for each node. It repeats what the keys say, in few enough bytes to stay in the cache.
  std::vector<uint64_t> has_score_;
};

}  // namespace berth

#endif  // BERTH_CORE_PLACEMENT_RANKING_H_
