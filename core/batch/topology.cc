#include "core/batch/topology.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <ranges>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "core/model/selector.h"
#include "re2/re2.h"

namespace berth {
namespace {

// Tests names against one member's name or pattern.
class NameTest {
 public:
  explicit NameTest(const HyperNode::Member& member) : name_(member.name) {
    if (!member.pattern.empty()) pattern_.emplace(member.pattern, RE2::Quiet);
  }

  bool operator()(std::string_view name) const {
    return pattern_ ? RE2::PartialMatch(name, *pattern_) : name == name_;
  }

 private:
  std::string_view name_;
  std::optional<RE2> pattern_;
};

}  // namespace

void Topology::Refresh() {
  const std::pair latest(ledger_.node_revision(), hyper_nodes_->version);
  if (std::exchange(version_, latest) == latest) return;
  by_hyper_node_.clear();
  by_label_.clear();
  lowest_tier_ = nullptr;
}

void Topology::AddNodes(const HyperNode::Member& member, Domain& domain) const {
  if (!member.name.empty()) {
    if (const std::optional<NodeId> node = ledger_.FindPresent(member.name))
      domain.push_back(*node);
    return;
  }
  const NameTest has_name(member);
  for (NodeId node = 0; node < ledger_.id_limit(); ++node) {
    const NodeInfo& info = ledger_.info(node);
    if (info.present() &&
        (member.labels ? Matches(*member.labels, info.node().labels) : has_name(info.name()))) {
      domain.push_back(node);
    }
  }
}

const Domain& Topology::DomainOf(const std::string& name) {
  const auto [entry, is_new] = by_hyper_node_.try_emplace(name);
  Domain& domain = entry->second;
  if (!is_new) return domain;
  const HyperNode& hyper_node = hyper_nodes_->by_name.at(name);
  for (const HyperNode::Member& member : hyper_node.members) {
    if (member.is_node) {
      AddNodes(member, domain);
      continue;
    }
    const NameTest has_name(member);
    for (const auto& [other_name, other] : hyper_nodes_->by_name) {
      // Only a lower tier can be a member, so there is no cycle.
      if (other.tier >= hyper_node.tier || !has_name(other_name)) continue;
      const Domain& part = DomainOf(other_name);
      domain.insert(domain.end(), part.begin(), part.end());
    }
  }
  std::ranges::sort(domain);
  domain.erase(std::ranges::unique(domain).begin(), domain.end());
  return domain;
}

const absl::btree_map<std::string, Domain>& Topology::DomainsByLabel(const std::string& label) {
  const auto [entry, is_new] = by_label_.try_emplace(label);
  for (NodeId node = 0; is_new && node < ledger_.id_limit(); ++node) {
    if (const auto value = ledger_.info(node).node().labels.Find(label)) {
      entry->second[*value].push_back(node);
    }
  }
  return entry->second;
}

int32_t Topology::HighestTierOf(const TopologyConstraint& constraint) const {
  constexpr int32_t kAnyTier = std::numeric_limits<int32_t>::max();
  if (!constraint.required) return kAnyTier;
  if (constraint.highest_tier_name.empty()) return constraint.highest_tier.value_or(kAnyTier);
  int32_t highest = constraint.highest_tier.value_or(-1);
  for (const auto& [name, hyper_node] : hyper_nodes_->by_name) {
    if (hyper_node.tier_name == constraint.highest_tier_name) highest = hyper_node.tier;
  }
  return highest;
}

Topology::Levels Topology::LevelsFor(const TopologyConstraint& constraint,
                                     absl::Span<const NodeId> nodes) {
  Refresh();
  absl::btree_map<int32_t, std::vector<const Domain*>> by_tier;
  const auto add = [&](int32_t tier, const Domain& domain) {
    const auto is_inside = [&](NodeId node) { return std::ranges::binary_search(domain, node); };
    if (!domain.empty() && std::ranges::all_of(nodes, is_inside)) by_tier[tier].push_back(&domain);
  };
  bool allows_cluster = !constraint.required;
  if (!constraint.label.empty()) {
    for (const auto& [value, domain] : DomainsByLabel(constraint.label)) add(0, domain);
  } else {
    const int32_t highest = HighestTierOf(constraint);
    // As in Volcano, the cluster is one tier above the highest HyperNode.
    allows_cluster = highest > 0;
    for (const auto& [name, hyper_node] : hyper_nodes_->by_name) {
      if (hyper_node.tier <= highest) add(hyper_node.tier, DomainOf(name));
      allows_cluster &= highest > hyper_node.tier;
    }
  }
  Levels levels;
  for (auto& [tier, domains] : by_tier) levels.push_back(std::move(domains));
  if (allows_cluster) levels.push_back({nullptr});
  return levels;
}

std::shared_ptr<const NodeColumn> Topology::RacksBy(const std::string& label) {
  if (!label.empty()) return ledger_.DomainsOf(label);
  Refresh();
  if (lowest_tier_ != nullptr) return lowest_tier_;
  NodeColumn column{std::vector(ledger_.id_limit(), NodeColumn::kNone)};
  // The last level is the whole cluster.
  const Levels levels = LevelsFor({}, {});
  for (const Domain* domain : levels.front()) {
    if (domain == nullptr) break;
    for (const NodeId node : *domain) column.values[node] = column.limit;
    ++column.limit;
  }
  return lowest_tier_ = std::make_shared<const NodeColumn>(std::move(column));
}

std::string Topology::NameOf(const TopologyConstraint& constraint, const Domain& nodes) {
  if (!constraint.label.empty()) {
    const Labels& labels = ledger_.info(nodes.front()).node().labels;
    return absl::StrCat(constraint.label, "=", labels.Find(constraint.label).value_or(""));
  }
  Refresh();
  const std::pair<const std::string, HyperNode>* lowest = nullptr;
  for (const auto& entry : hyper_nodes_->by_name) {
    if ((lowest == nullptr || entry.second.tier < lowest->second.tier) &&
        std::ranges::includes(DomainOf(entry.first), nodes))
      lowest = &entry;
  }
  return lowest != nullptr ? "HyperNode " + lowest->first : "the cluster";
}

std::vector<const Domain*> Widest(const Topology::Levels& levels) {
  std::vector<const Domain*> widest;
  for (const std::vector<const Domain*>& level : std::views::reverse(levels)) {
    const size_t wider = widest.size();
    for (const Domain* domain : std::views::reverse(level)) {
      const auto contains_it = [&](const Domain* other) {
        return other == nullptr || std::ranges::includes(*other, *domain);
      };
      if (std::none_of(widest.begin(), widest.begin() + wider, contains_it))
        widest.push_back(domain);
    }
  }
  return widest;
}

std::string Describe(const TopologyConstraint& constraint) {
  if (!constraint.label.empty())
    return absl::StrCat("one value of the node label ", constraint.label);
  if (!constraint.highest_tier_name.empty())
    return absl::StrCat("one HyperNode up to tier ", constraint.highest_tier_name);
  return constraint.highest_tier
             ? absl::StrCat("one HyperNode up to tier ", *constraint.highest_tier)
             : "one HyperNode";
}

}  // namespace berth
