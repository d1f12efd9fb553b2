#ifndef BERTH_CORE_PLACEMENT_INDEX_H_
#define BERTH_CORE_PLACEMENT_INDEX_H_

#include <cstdint>
#include <list>
#include <optional>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "berth/v1/refusal.pb.h"
#include "core/fit/quota_rules.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/ledger/sharing_terms.h"
#include "core/model/request.h"
#include "core/placement/evaluator.h"
#include "core/placement/node_groups.h"
#include "core/placement/ranking.h"
#include "core/placement/scored_node.h"
#include "core/placement/state_table.h"
#include "core/policy/node_policy.h"

namespace berth {

// Finds the best nodes for a pod without visiting them all.
//
// It keeps a ranking of the nodes for each recent shape, and scores again only the nodes that have
// changed since that shape was last seen. Its answers are exactly those of a scan of every node
// with `Evaluator::Evaluate`.
class Index {
 public:
  // The rankings together hold at most about this many scores, of 9 bytes each.
  static constexpr size_t kDefaultBudget = size_t{8} << 20;

  // `ledger` must outlive the index.
  explicit Index(const Ledger& ledger, size_t budget = kDefaultBudget)
      : ledger_(ledger), budget_(budget), states_(ledger), groups_(ledger) {}

  // Up to `limit` nodes, best first; `limit` is at least 1. Scores that were made for this shape
  // under another `generation` are not reused.
  std::vector<ScoredNode> Best(const Evaluator& evaluator, uint64_t generation, size_t limit);

  // Whether `Best` would need to score only the nodes that have changed.
  bool HasRanking(const Evaluator& evaluator, uint64_t generation) const;

  // Every node that has a score, by id.
  std::vector<ScoredNode> All(const Evaluator& evaluator, uint64_t generation);

  // Why a pod without cluster rules fits on no node. The answer is kept until a node changes.
  const v1::Refusal& Explain(const Evaluator& evaluator);

 private:
  // Pods share a ranking if they have the same shape, look the same to sharing rules, and have the
  // same quota left, join the same claims and rank the models alike.
  using Joined = std::vector<std::pair<int32_t, std::shared_ptr<const ClaimAllocation>>>;
  using Key = std::tuple<Shape, SharingTerms::View, QuotaView, Joined, ModelRanks>;

  static constexpr int64_t kNoFloor = -kMaxScore - 1;

  struct Entry {
    Key key;
    Ranking ranking;
    Revision revision = 0;
    uint64_t generation = 0;
    // Nodes that score this or less may be left out of the ranking.
    int64_t floor = kNoFloor;
    // It has been asked for all nodes, so it takes no floor.
    bool keeps_all = false;
    std::optional<Revision> explained_at;
    v1::Refusal refusal;
  };

  Key KeyFor(const Evaluator& evaluator) const;
  Entry& EntryFor(const Evaluator& evaluator);
  bool MayFitSomewhere(const Headroom& least);
  bool CanCatchUp(const Entry& entry, uint64_t generation) const;
  bool CatchUp(Entry& entry, uint64_t generation, const Evaluator& evaluator);
  void Fill(Entry& entry, size_t limit, const Evaluator& evaluator);
  void Update(Entry& entry, absl::Span<const Change> changes, const Evaluator& evaluator);
  bool ScoreOncePerState(const Evaluator& evaluator, NodeId node, int64_t& score);

  const Ledger& ledger_;
  size_t budget_;
  StateTable states_;
  NodeGroups groups_;
  // As of `ceiling_at_`, no node has more than this.
  Headroom ceiling_;
  std::optional<Revision> ceiling_at_;
  uint64_t pass_ = 0;
  // Scratch for `Update`.
  std::vector<NodeId> sifted_;
  // Most recently used first.
  std::list<Entry> entries_;
  absl::flat_hash_map<Key, std::list<Entry>::iterator> entries_by_key_;
};

}  // namespace berth

#endif  // BERTH_CORE_PLACEMENT_INDEX_H_
