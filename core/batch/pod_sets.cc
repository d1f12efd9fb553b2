#include "core/batch/pod_sets.h"

#include <algorithm>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace berth {
namespace {

// A pod's set at one level of the tree. The name is empty if it has no topology there.
struct Membership {
  std::pair<std::string_view, bool> name;
  const TopologyConstraint* topology = nullptr;
};

enum Level : uint8_t { kByTopology, kBySubGroup, kLeaf };

Membership MembershipOf(const Pod& pod, int level) {
  const BatchSpec& batch = pod.batch;
  if (level == kByTopology && batch.topology)
    return {{batch.topology->label, batch.topology->required}, &*batch.topology};
  if (level == kBySubGroup && batch.sub_group != nullptr && batch.sub_group->topology)
    return {{batch.sub_group->name, true}, &*batch.sub_group->topology};
  return {};
}

void Divide(PodSet& set, absl::Span<const AssignedPod> assigned_pods, int level) {
  const auto is_free = [&](const Member* member) {
    return MembershipOf(*member->pod, level).topology == nullptr;
  };
  while (level < kLeaf && std::ranges::all_of(set.members, is_free)) ++level;
  if (level == kLeaf) return;

  absl::flat_hash_map<std::pair<std::string_view, bool>, size_t> positions;
  for (const Member* member : set.members) {
    const auto [name, topology] = MembershipOf(*member->pod, level);
    const size_t position = positions.try_emplace(name, set.parts.size()).first->second;
    if (position == set.parts.size()) set.parts.push_back({topology});
    set.parts[position].members.push_back(member);
  }
  for (const AssignedPod& assigned_pod : assigned_pods) {
    const auto found = positions.find(MembershipOf(*assigned_pod.pod, level).name);
    if (found != positions.end()) set.parts[found->second].nodes.push_back(assigned_pod.node);
  }
  for (PodSet& part : set.parts) Divide(part, assigned_pods, level + 1);
  // Those with the least choice go first, unless they may need another member to be there.
  std::ranges::stable_sort(set.parts, {}, [](const PodSet& part) {
    return std::tuple(OrderMatters(part.members),
                      part.topology == nullptr || !part.topology->required,
                      -std::ssize(part.members));
  });
}

// Whether the members of some sub-group name different topologies, so that the sets form no tree.
bool IsTangled(absl::Span<const Member* const> members) {
  absl::flat_hash_map<std::string_view, std::pair<std::string_view, bool>> topologies;
  return std::ranges::any_of(members, [&](const Member* member) {
    const Membership sub_group = MembershipOf(*member->pod, kBySubGroup);
    const auto own = MembershipOf(*member->pod, kByTopology).name;
    return sub_group.topology != nullptr &&
           topologies.try_emplace(sub_group.name.first, own).first->second != own;
  });
}

// Makes each topology that a member names hold for all, with the sub-groups innermost.
void Untangle(PodSet& root, absl::Span<const AssignedPod> assigned_pods) {
  root.is_stricter = true;
  PodSet* innermost = &root;
  absl::flat_hash_set<std::pair<std::string_view, bool>> seen;
  for (const Member* member : root.members) {
    const auto [name, topology] = MembershipOf(*member->pod, kByTopology);
    if (topology == nullptr || !seen.insert(name).second) continue;
    innermost = &innermost->parts.emplace_back(PodSet{topology, root.members});
    for (const auto& [pod, node] : assigned_pods) {
      if (MembershipOf(*pod, kByTopology).name == name) innermost->nodes.push_back(node);
    }
  }
  Divide(*innermost, assigned_pods, kBySubGroup);
}

// Whether any of its parts could take the domain of any other.
bool HasEqualParts(const PodSet& set) {
  if (set.parts.size() <= 1) return set.parts.empty() || HasEqualParts(set.parts[0]);
  const PodSet& first = set.parts[0];
  return std::ranges::all_of(set.parts, [&](const PodSet& part) {
    return part.topology != nullptr && part.parts.empty() && part.nodes.empty() &&
           *part.topology == *first.topology && part.members.size() == first.members.size();
  });
}

}  // namespace

PodSet BuildPodSets(const Gang* gang, std::vector<const Member*> members,
                    absl::Span<const AssignedPod> assigned_pods) {
  PodSet root{.members = std::move(members)};
  if (gang == nullptr) return root;
  if (gang->topology) {
    root.topology = &*gang->topology;
    for (const AssignedPod& assigned_pod : assigned_pods) root.nodes.push_back(assigned_pod.node);
  }
  if (IsTangled(root.members)) {
    Untangle(root, assigned_pods);
  } else {
    Divide(root, assigned_pods, kByTopology);
  }
  return root;
}

bool AreInterchangeable(const Member& a, const Member& b, const Ledger& ledger) {
  const bool same_vetoes =
      a.except_nodes == b.except_nodes || (a.except_nodes != nullptr && b.except_nodes != nullptr &&
                                           *a.except_nodes == *b.except_nodes);
  return AreAlike(*a.pod, *b.pod) && same_vetoes &&
         (ledger.sharing_terms().empty() || a.pod->label_hash == b.pod->label_hash);
}

bool ChoiceOfDevicesMatters(const Pod& pod) {
  const auto& cards = pod.request->cards;
  const auto may_be_cut = [](const CardDemand& demand) {
    return demand.from_claim && !demand.undivided &&
           std::ranges::any_of(*demand.dra_shares,
                               [](const auto& entry) { return !entry.first->shared; });
  };
  if (FirstAlternatives(*pod.request).combinations() > 1 || std::ranges::any_of(cards, may_be_cut))
    return true;
  return !std::ranges::all_of(cards, &CardDemand::TakesWholeCards) &&
         (cards.size() > 1 || cards.front().count > 1);
}

bool IsGreedyExact(const PodSet& root, const Ledger& ledger) {
  if (root.members.size() == 1) return true;
  const Member& first = *root.members.front();
  const PodConstraints& rules = first.pod->constraints();
  const auto policy_of = [](const Member& member) {
    const auto& sub_group = member.pod->batch.sub_group;
    return sub_group == nullptr ? std::string_view() : sub_group->policy;
  };
  // Under two rules over different labels, one member's node may rule out two that suit each other.
  return !ChoiceOfDevicesMatters(*first.pod) && !first.pod->ClaimsReachOtherNodes() &&
         rules.anti_affinity.size() + rules.spread.size() <= 1 && HasEqualParts(root) &&
         std::ranges::all_of(root.members, [&](const Member* member) {
           return AreInterchangeable(*member, first, ledger) &&
                  policy_of(*member) == policy_of(first);
         });
}

}  // namespace berth
