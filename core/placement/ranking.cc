#include "core/placement/ranking.h"

#include <algorithm>
#include <queue>
#include <utility>

#include "core/policy/node_policy.h"

namespace berth {

static_assert(kMaxScore < std::numeric_limits<int64_t>::max() / kMaxNodes - 1);

ScoredNode Ranking::Unpack(Key key) {
  return {static_cast<NodeId>(kMaxNodes - 1 - (key & (kMaxNodes - 1))), key >> kNodeIdBits};
}

void Ranking::Resize(NodeId nodes) {
  level_starts_ = {0};
  // With spare room, so that a growing cluster does not refill the tree for each new node.
  size_t width = nodes + nodes / 32 + 1;
  do {
    width = (width + kArity - 1) / kArity;
    level_starts_.push_back(level_starts_.back() + width * kArity);
  } while (width > 1);
  keys_.assign(level_starts_.back() + 1, kNoScore);
  has_score_.assign(capacity() / 64 + 1, 0);
}

Ranking::Key Ranking::WinnerOf(size_t level, size_t match) const {
  const Key* players = &keys_[level_starts_[level] + match * kArity];
  return std::ranges::max(absl::MakeConstSpan(players, kArity));
}

void Ranking::PlayAllMatches() {
  for (size_t level = 0; level + 1 < level_starts_.size(); ++level) {
    const size_t matches = (level_starts_[level + 1] - level_starts_[level]) / kArity;
    for (size_t match = 0; match < matches; ++match) {
      keys_[level_starts_[level + 1] + match] = WinnerOf(level, match);
    }
  }
}

void Ranking::Replay(size_t position, Key key) {
  Key former = std::exchange(keys_[position], key);
  for (size_t level = 0; level + 1 < level_starts_.size(); ++level) {
    position /= kArity;
    Key& winner = keys_[level_starts_[level + 1] + position];
    if (key < winner) {
      if (former != winner) return;
      key = WinnerOf(level, position);
    }
    former = std::exchange(winner, key);
  }
}

std::vector<ScoredNode> Ranking::Best(size_t limit) const {
  if (keys_.back() == kNoScore) return {};
  std::vector<ScoredNode> scored_nodes = {Unpack(keys_.back())};
  // Each next best node won a match, or a whole subtree, and then lost to a node already returned.
  std::priority_queue<std::pair<Key, size_t>> beaten;
  size_t levels_won = level_starts_.size() - 1;
  while (scored_nodes.size() < limit) {
    size_t position = scored_nodes.back().node;
    for (size_t level = 0; level < levels_won; ++level, position /= kArity) {
      const size_t first = position - position % kArity;
      for (size_t rival = first; rival < first + kArity; ++rival) {
        const Key key = keys_[level_starts_[level] + rival];
        if (rival != position && key != kNoScore) beaten.emplace(key, level);
      }
    }
    if (beaten.empty()) break;
    scored_nodes.push_back(Unpack(beaten.top().first));
    levels_won = beaten.top().second;
    beaten.pop();
  }
  return scored_nodes;
}

std::vector<ScoredNode> Ranking::All() const {
  if (keys_.back() == kNoScore) return {};
  std::vector<ScoredNode> scored_nodes(capacity());
  size_t count = 0;
  for (size_t node = 0; node < scored_nodes.size(); ++node) {
    scored_nodes[count] = Unpack(keys_[node]);
    count += keys_[node] != kNoScore ? 1 : 0;
  }
  scored_nodes.resize(count);
  return scored_nodes;
}

}  // namespace berth
