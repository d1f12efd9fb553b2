#ifndef BERTH_CORE_PLACEMENT_NODE_FILTER_H_
#define BERTH_CORE_PLACEMENT_NODE_FILTER_H_

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "berth/v1/refusal.pb.h"
#include "core/fit/assignment.h"
#include "core/fit/card_policy.h"
#include "core/fit/cluster_rules.h"
#include "core/fit/domain_counts.h"
#include "core/fit/fitter.h"
#include "core/fit/quota_rules.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/ledger/reservation.h"
#include "core/model/card_demand.h"
#include "core/model/node_rules.h"
#include "core/model/obstacles.h"
#include "core/model/pod.h"
#include "core/model/quota.h"
#include "core/model/settings.h"

namespace berth {

// A card policy from a function `rank(info, demand, candidate)`. The highest is tried first.
template <typename Function>
class RankCardsBy final : public CardPolicy {
 public:
  explicit RankCardsBy(Function rank) : rank_(std::move(rank)) {}

  void Rank(const NodeInfo& info, const CardDemand& demand,
            absl::Span<Candidate> candidates) const override {
    for (Candidate& candidate : candidates) candidate.rank = rank_(info, demand, candidate);
  }

 private:
  Function rank_;
};

// Checks whether one pod fits a node, and on which cards. Placement, preemption and questions all
// use it, so a rule in core/fit applies to all of them.
class NodeFilter {
 public:
  // Checks the pod against its quotas and the other pods as they are in `ledger` now. `cards`
  // chooses among the cards that fit. The arguments must outlive the filter.
  NodeFilter(const Settings& settings, const Ledger& ledger, const Pod& pod,
             const CardPolicy& cards = AnyCard(),
             ClusterRules::Scope scope = ClusterRules::Scope::kAll)
      : NodeFilter(settings, LimitingQuota(pod, ledger), ClusterRules(pod, ledger, scope),
                   ClaimContext::Of(pod, ledger), pod, cards) {}
  // An empty `quota_left` is no limit.
  NodeFilter(const Settings& settings, Quota quota_left, ClusterRules rules, ClaimContext claims,
             const Pod& pod, const CardPolicy& cards = AnyCard())
      : pod_(pod),
        quota_left_(std::move(quota_left)),
        rules_(std::move(rules)),
        fitter_(settings, pod, quota_left_, cards, std::move(claims)) {}
  NodeFilter(const NodeFilter&) = delete;
  NodeFilter& operator=(const NodeFilter&) = delete;

  const Pod& pod() const { return pod_; }
  // Empty unless a quota could refuse the pod.
  const Quota& quota_left() const { return quota_left_; }

  const ClusterRules& rules() const { return rules_; }
  // With any, the pod fits other nodes than the rest of its shape.
  absl::Span<const ClaimUse> joined_claims() const { return fitter_.joined(); }

  // The pod's cards on the node, valid until the next call. Null if it does not fit, with the
  // reasons added to `obstacles` unless that is null.
  const Assignment* Check(const NodeInfo& info, Obstacles* obstacles = nullptr) const {
    return Admits(info, obstacles) ? CheckRoom(info, obstacles) : nullptr;
  }
  // The first half of `Check`: the rules that no eviction can get the pod past.
  bool Admits(const NodeInfo& info, Obstacles* obstacles = nullptr) const {
    return ((takes_any_node_ && info.unrestricted() && rules_.empty()) ||
            AdmitsSlowly(info, obstacles));
  }
  // The second half. `info` may be a copy of a node, with `gone` taken off it.
  const Assignment* CheckRoom(const NodeInfo& info, Obstacles* obstacles = nullptr,
                              Departures gone = {}) const {
    const Assignment* assignment = CheckShape(info, obstacles);
    return assignment != nullptr && rules_.Allow(info, gone, obstacles) ? assignment : nullptr;
  }
  // The part of `CheckRoom` that is the same for all pods of a shape, which the index caches.
  const Assignment* CheckShape(const NodeInfo& info, Obstacles* obstacles = nullptr) const {
    return fitter_.Fit(info, obstacles);
  }
  // Whether `CheckShape` is the same on all nodes that have one load and are `told_by_load`.
  bool DependsOnLoadAlone() const { return fitter_.DependsOnLoadAlone(); }
  // `Check`, as something to add to the ledger. `pod` must be the filter's own.
  std::optional<Placement> Place(std::shared_ptr<const Pod> pod, const NodeInfo& info) const;

  struct ScanResult {
    std::vector<NodeId> feasible;
    // Why the other nodes refuse the pod.
    v1::Refusal refusal;
  };
  // Checks every node, or only those of `among` unless that is null, until `enough` are feasible.
  ScanResult Scan(const Ledger& ledger, const std::vector<NodeId>* among = nullptr,
                  size_t enough = kMaxNodes) const;

 private:
  // It caches nothing about nodes, so it also works on a changed copy of one.
  static const CardPolicy& AnyCard();
  bool AdmitsSlowly(const NodeInfo& info, Obstacles* obstacles) const;

  const Pod& pod_;
  const bool takes_any_node_ = TakesAnyNode(*pod_.request);
  const Quota quota_left_;
  const ClusterRules rules_;
  // It keeps only scratch space between calls.
  mutable Fitter fitter_;
};

}  // namespace berth

#endif  // BERTH_CORE_PLACEMENT_NODE_FILTER_H_
