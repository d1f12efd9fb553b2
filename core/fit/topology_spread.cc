#include "core/fit/topology_spread.h"

#include <algorithm>
#include <limits>

#include "berth/v1/refusal.pb.h"
#include "core/ledger/allocation.h"
#include "core/model/node_rules.h"

namespace berth {

SpreadCounts::SpreadCounts(const Pod& pod, absl::Span<const SpreadConstraint> constraints,
                           const Ledger& ledger, const PodIndex& pods)
    : constraints_(constraints), ledger_(ledger) {
  for (const SpreadConstraint& constraint : constraints) {
    counts_.emplace_back(constraint.topology_key, ledger);
    if (constraint.honors_taints || (constraint.honors_affinity && !TakesAnyNode(*pod.request)))
      traits_ = ledger.TraitsFor(pod.request);
  }
  for (size_t i = 0; i < constraints.size(); ++i) {
    pods.ForEachGroup(constraints[i].pods, [&](const Pod& example, const CountsByNode& counts) {
      if (!Counts(i, example)) return;
      for (const auto& [node, count] : counts) {
        if (Includes(i, node)) counts_[i].Add(node, count);
      }
    });
  }
}

const std::string* SpreadCounts::FindMissingLabel(NodeId node) const {
  for (const DomainCounts& counts : counts_) {
    if (!counts.HasLabel(node)) return &counts.key();
  }
  return nullptr;
}

bool SpreadCounts::Includes(size_t i, NodeId node) const {
  if (FindMissingLabel(node) != nullptr) return false;
  if (traits_ == nullptr) return true;
  const NodeTraits traits = NodeTraits::Unpack((*traits_)[node]);
  return (traits.is_selected || !constraints_[i].honors_affinity) &&
         (traits.is_tolerated || !constraints_[i].honors_taints);
}

SpreadRule::SpreadRule(const Pod& pod, const Ledger& ledger, const PodIndex& pods)
    : counts_(pod, pod.constraints().spread, ledger, pods) {
  for (size_t i = 0; i < counts_.constraints().size(); ++i) {
    const DomainCounts& counts = counts_[i];
    std::vector<bool> seen(counts.domains().limit);
    int32_t domains = 0;
    Fewest fewest{std::numeric_limits<int32_t>::max(), std::numeric_limits<int32_t>::max()};
    for (NodeId node = 0; node < ledger.id_limit() && domains < counts.domains().limit; ++node) {
      if (!counts_.Includes(i, node) || seen[counts.domains()[node]]) continue;
      seen[counts.domains()[node]] = true;
      ++domains;
      const PodCount near = counts.Near(node);
      fewest = {std::min(fewest.assigned, near.assigned), std::min(fewest.all, near.all())};
      if (fewest.all == 0) break;
    }
    fewest_.push_back(domains < counts_.constraints()[i].min_domains ? Fewest() : fewest);
  }
}

bool SpreadRule::HasLabels(const NodeInfo& info, Obstacles* obstacles) const {
  const std::string* missing = counts_.FindMissingLabel(info.id());
  return missing == nullptr ||
         Refuse({v1::Obstacle::CODE_TOPOLOGY_LABEL_MISSING, info.name(), "", *missing}, obstacles);
}

bool SpreadRule::Check(const NodeInfo& info, Departures gone, Obstacles* obstacles) const {
  for (size_t i = 0; i < fewest_.size(); ++i) {
    const SpreadConstraint& constraint = counts_.constraints()[i];
    PodCount near = counts_[i].Near(info.id());
    for (const Occupant& other : gone) {
      if (counts_.Counts(i, *other.pod)) near.Add(PodCount::Of(other), -1);
    }
    // Departures can take this domain below the fewest. It then has the fewest, and so no skew.
    const int32_t skew =
        std::max({near.assigned - fewest_[i].assigned, near.all() - fewest_[i].all, 0}) +
        (constraint.counts_itself ? 1 : 0);
    if (skew > constraint.max_skew) {
      return Refuse({v1::Obstacle::CODE_SPREAD_SKEW, info.name(), "", constraint.topology_key, skew,
                     constraint.max_skew, true},
                    obstacles);
    }
  }
  return true;
}

}  // namespace berth
