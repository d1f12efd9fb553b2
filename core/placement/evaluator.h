#ifndef BERTH_CORE_PLACEMENT_EVALUATOR_H_
#define BERTH_CORE_PLACEMENT_EVALUATOR_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/fit/card_policy.h"
#include "core/fit/cluster_rules.h"
#include "core/fit/host_rules.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/model/node_rules.h"
#include "core/model/pod.h"
#include "core/model/settings.h"
#include "core/placement/node_filter.h"
#include "core/placement/preferences.h"
#include "core/placement/scored_node.h"
#include "core/policy/policies.h"

namespace berth {

// For models of card, how many steps each is behind the one that a pod should rather have. It is
// empty if all are equal.
using ModelRanks = absl::InlinedVector<std::pair<Interned<Resource>, int32_t>, 2>;
// Every rank is below this.
inline constexpr int32_t kModelRanks = 4;

// Nothing for a kind of card that the pod could not get.
std::optional<int32_t> RankIn(const ModelRanks& ranks, const DeviceKind& kind);

// Filters and scores nodes for one pod, for one decision.
//
// `Evaluate` judges one node by the pod's shape alone, in steps that the index can skip or cache.
// `Choose` then applies the cluster rules and the preferences.
class Evaluator {
 public:
  // The references must outlive the evaluator, and the ledger must not change while it is in use.
  Evaluator(const Settings& settings, const Ledger& ledger, const Pod& pod, Policies policies,
            ClusterRules::Scope scope = ClusterRules::Scope::kAll, ModelRanks ranks = {});

  const Pod& pod() const { return filter_.pod(); }
  // It chooses cards by the pod's card policy.
  const NodeFilter& filter() const { return filter_; }
  const ModelRanks& ranks() const { return ranks_; }
  // The best of its cards' ranks.
  int32_t RankOf(NodeId node) const;
  const Headroom& least_headroom() const { return least_; }

  // A quick test that most full nodes fail, and every node that does not admit the pod.
  bool MayFit(NodeId node) const {
    const Headroom& room = ledger_.headroom(node);
    return Covers(room, least_) && ((takes_any_node_ && room.unrestricted) ||
                                    NodeAdmits(*pod().request, ledger_.info(node), nullptr));
  }

  // For a node that may fit. Nothing if it does not.
  std::optional<int64_t> Score(NodeId node) const;

  // What `Score` leaves out, as it differs between nodes with the same load.
  int64_t LessSurcharge(int64_t score, NodeId node) const {
    // A step outweighs packing, and the alternatives of a request.
    if (!ranks_.empty())
      score = std::max(score - RankOf(node) * (kMaxScore / kModelRanks), -kMaxScore);
    return policies_.surcharge ? std::max(score - policies_.surcharge(node), -kMaxScore) : score;
  }

  // As for `NodePolicy`.
  int64_t MostFreeCpuToBeat(int64_t score) const {
    return policies_.node->MostFreeCpuToBeat(score);
  }

  // Whether `Score` is the same on all nodes that have one load and are `told_by_load`.
  bool DependsOnLoadAlone() const {
    return !node_policy_reads_beyond_load_ && filter_.DependsOnLoadAlone();
  }

  std::optional<int64_t> Evaluate(NodeId node) const {
    if (!MayFit(node)) return std::nullopt;
    const std::optional<int64_t> score = Score(node);
    if (!score) return std::nullopt;
    return LessSurcharge(*score, node);
  }

  // For a node that `Evaluate` has scored.
  bool PassesRules(NodeId node) const {
    const ClusterRules& rules = filter_.rules();
    return rules.empty() ||
           (rules.why_not_ready().empty() && rules.Allow(ledger_.info(node), {}, nullptr) &&
            rules.Admit(ledger_.info(node), nullptr));
  }
  const Preferences& preferences() const;
  // The best `limit` of all the nodes that `Evaluate` has scored and the pod may take, best first.
  std::vector<ScoredNode> Choose(std::vector<ScoredNode> nodes, size_t limit) const;

 private:
  // On a node with several models, puts the rank of a card's model before the pod's card policy.
  class BestModelFirst final : public CardPolicy {
   public:
    BestModelFirst(const ModelRanks& ranks, const CardPolicy& then) : ranks_(ranks), then_(then) {}

    void Rank(const NodeInfo& info, const CardDemand& demand,
              absl::Span<Candidate> candidates) const override;
    bool ReadsBeyondLoad() const override { return then_.ReadsBeyondLoad(); }

   private:
    const ModelRanks& ranks_;
    const CardPolicy& then_;
  };

  const Ledger& ledger_;
  ModelRanks ranks_;
  Headroom least_;
  bool takes_any_node_;
  Policies policies_;
  bool node_policy_reads_beyond_load_;
  BestModelFirst best_model_first_{ranks_, *policies_.card};
  NodeFilter filter_;
  // Made on first use.
  mutable std::optional<Preferences> preferences_;
};

}  // namespace berth

#endif  // BERTH_CORE_PLACEMENT_EVALUATOR_H_
