#include "core/batch/exact_search.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "core/batch/card_choices.h"
#include "core/fit/host_rules.h"
#include "core/placement/node_filter.h"
#include "core/placement/preferences.h"

namespace berth {
namespace {

using Misfit = NodeCopies::Misfit;

// Whole cards, CPU and memory.
using Totals = std::array<int64_t, 3>;

void AddTimes(Totals& sum, const Totals& amounts, int64_t times) {
  for (size_t i = 0; i < sum.size(); ++i)
    sum[i] = std::min(sum[i] + times * amounts[i], kUnlimited);
}

// How many cheap operations count as one step.
constexpr int64_t kWorkPerStep = 128;

// Whether a member on one node can keep another off a different node.
bool ReachesOtherNodes(const Pod& pod) {
  const auto is_wide = [](const PodAffinityTerm& term) {
    return term.topology_key != kHostnameLabel;
  };
  return !pod.volumes.empty() || pod.ClaimsReachOtherNodes() ||
         pod.constraints().DependsOnOrder() ||
         std::ranges::any_of(pod.constraints().anti_affinity, is_wide);
}

class Search {
 public:
  Search(const CycleContext& context, const PodSet& root, const MissingMembers& missing,
         absl::Span<const NodeId> nodes, NodeCopies& copies)
      : context_(context),
        missing_at_first_(missing),
        missing_(missing),
        nodes_(nodes),
        copies_(copies),
        has_spares_(std::ssize(root.members) > missing.count()),
        is_complete_(!OrderMatters(root.members)) {
    sets_.push_back({.allowed = std::vector(nodes.size(), true)});
    AddSet(root, 0);
  }

  Verdict Run() && {
    for (size_t i = 0; i < groups_.size() && work_ > 0; ++i) MeasureRoom(i);
    if (work_ > 0 && ChooseDomains(1)) return Verdict::kFits;
    return is_complete_ && work_ > 0 ? Verdict::kDoesNotFit : Verdict::kUnknown;
  }

 private:
  // Interchangeable members of one role and one sub-group.
  struct Group {
    std::vector<const Member*> members;
    // The innermost set that it is in.
    size_t set = 0;
    int32_t left = 0;
    Totals each{};
    // By position in `nodes_`: at most this many fit there, and there or on any later node.
    std::vector<int32_t> room;
    std::vector<int32_t> room_from;
  };

  // A pod set that requires a domain.
  struct Set {
    size_t parent = 0;
    std::vector<const Domain*> domains;
    size_t first_group = 0;
    size_t end_group = 0;
    // By position in `nodes_`, for the domain being tried.
    std::vector<bool> allowed;
    // That domain's position in `domains`.
    size_t chosen = 0;
  };

  void AddSet(const PodSet& set, size_t parent) {
    size_t own = parent;
    if (set.topology != nullptr && set.topology->required) {
      own = sets_.size();
      sets_.push_back(
          {parent, Widest(context_.topology.LevelsFor(*set.topology, set.nodes)), groups_.size()});
      if (has_spares_) sets_.back().domains.push_back(&nowhere_);
    }
    for (const PodSet& part : set.parts) AddSet(part, own);
    if (set.parts.empty()) AddGroups(set.members, own);
    if (own != parent) sets_[own].end_group = groups_.size();
  }

  void AddGroups(absl::Span<const Member* const> members, size_t set) {
    const size_t first = groups_.size();
    for (const Member* member : members) {
      const Pod& pod = *member->pod;
      auto group = std::find_if(groups_.begin() + first, groups_.end(), [&](const Group& other) {
        const BatchSpec& batch = other.members[0]->pod->batch;
        const auto name = [](const BatchSpec& b) { return b.sub_group ? b.sub_group->name : ""; };
        return AreInterchangeable(*member, *other.members[0], context_.ledger) &&
               batch.role == pod.batch.role && name(batch) == name(pod.batch);
      });
      if (group == groups_.end()) {
        const Headroom least = LeastHeadroom(*pod.request);
        group = groups_.insert(
            group, {.set = set, .each = {least.idle_cards, least.cpu_millis, least.memory_bytes}});
        is_coupled_ |=
            ReachesOtherNodes(pod) || (has_spares_ && !context_.ledger.quotas().Left(pod).empty());
        has_shares_ |= !std::ranges::all_of(pod.request->cards, &CardDemand::TakesWholeCards);
        // Only their cards are chosen here, and unlike members may need different DRA devices.
        is_complete_ &= pod.claims.empty() || (groups_.size() == 1 && !ChoiceOfDevicesMatters(pod));
        is_symmetric_ &=
            NodeFilter(context_.settings, Quota(), ClusterRules(), {&context_.ledger}, pod)
                .DependsOnLoadAlone();
      }
      group->members.push_back(member);
      ++group->left;
    }
  }

  void MeasureRoom(size_t position) {
    Group& group = groups_[position];
    const Pod& pod = *group.members[0]->pod;
    const Group* earlier = position > 0 ? &groups_[position - 1] : nullptr;
    if (earlier != nullptr && earlier->left >= group.left &&
        AreInterchangeable(*earlier->members[0], *group.members[0], context_.ledger)) {
      group.room = earlier->room;
      return;
    }
    for (const NodeId node : nodes_) {
      Misfit misfit = Misfit::kNone;
      int32_t count = 0;
      for (; count < group.left && misfit == Misfit::kNone;
           count += misfit == Misfit::kNone ? 1 : 0)
        misfit = copies_.Place(*group.members[count], node);
      copies_.RollBackTo(0);
      // Other cards, or other members, may let more in.
      const bool may_take_more =
          (count > 0 && ChoiceOfDevicesMatters(pod)) ||
          (misfit == Misfit::kConstraints && pod.constraints().DependsOnOrder());
      group.room.push_back(may_take_more ? group.left : count);
      // The first few groups are free, so that a large cluster alone does not use up the steps.
      if (position >= 8) work_ -= kWorkPerStep * (1 + count) / 8;
    }
  }

  int32_t RoomAt(const Group& group, size_t position) const {
    return sets_[group.set].allowed[position] ? group.room[position] : 0;
  }

  Totals FreeOn(size_t position) {
    const NodeLoad& load = copies_.info(nodes_[position]).load();
    return {std::ranges::count_if(load.devices, &DeviceLoad::idle),
            std::clamp<int64_t>(load.free_cpu_millis(), 0, kMaxPodAmount),
            std::clamp<int64_t>(load.free_memory_bytes(), 0, kMaxPodAmount)};
  }

  absl::Span<const Group> GroupsOf(const Set& set) const {
    return absl::MakeSpan(groups_).subspan(set.first_group, set.end_group - set.first_group);
  }

  // False only if the set's domain cannot take it, beside the earlier sets that have the same one.
  bool MayHold(size_t position) {
    if (has_spares_) return true;
    const Set& set = sets_[position];
    Totals left{};
    std::vector<int32_t> room(GroupsOf(set).size());
    for (size_t i = 0; i < nodes_.size(); ++i) {
      if (!set.allowed[i]) continue;
      AddTimes(left, FreeOn(i), 1);
      for (size_t g = 0; g < room.size(); ++g) room[g] += GroupsOf(set)[g].room[i];
    }
    for (size_t i = 1; i <= position; ++i) {
      const Set& other = sets_[i];
      if (other.parent != set.parent || other.domains[other.chosen] != set.domains[set.chosen])
        continue;
      for (const Group& group : GroupsOf(other)) AddTimes(left, group.each, -group.left);
    }
    work_ -= position;
    return std::ranges::min(left) >= 0 &&
           std::ranges::equal(room, GroupsOf(set), std::greater_equal(), {}, &Group::left);
  }

  // Whether the two could swap their domains.
  bool AreEqual(const Set& a, const Set& b) const {
    const auto is_equal = [&](const Group& x, const Group& y) {
      return x.left == y.left && sets_[x.set].parent == a.parent &&
             AreInterchangeable(*x.members[0], *y.members[0], context_.ledger);
    };
    return !has_spares_ && a.parent == b.parent && a.domains == b.domains &&
           std::ranges::equal(GroupsOf(a), GroupsOf(b), is_equal);
  }

  bool ChooseDomains(size_t position) {
    if (position == sets_.size()) return Solve();
    Set& set = sets_[position];
    const Set& previous = sets_[position - 1];
    const bool is_leaf = position + 1 == sets_.size() || sets_[position + 1].parent != position;
    set.chosen = position > 1 && is_leaf && AreEqual(previous, set) ? previous.chosen : 0;
    for (; set.chosen < set.domains.size() && work_ > 0; ++set.chosen) {
      const Domain* domain = set.domains[set.chosen];
      work_ -= std::ssize(nodes_);
      set.allowed = sets_[set.parent].allowed;
      for (size_t i = 0; domain != nullptr && i < nodes_.size(); ++i)
        set.allowed[i] = set.allowed[i] && std::ranges::binary_search(*domain, nodes_[i]);
      if (MayHold(position) && ChooseDomains(position + 1)) return true;
    }
    return false;
  }

  bool Solve() {
    work_ -= std::ssize(nodes_) * std::ssize(groups_);
    if (work_ <= 0) return false;
    totals_from_.assign(nodes_.size() + 1, {});
    for (Group& group : groups_) group.room_from.assign(nodes_.size() + 1, 0);
    for (size_t i = nodes_.size(); i-- > 0;) {
      bool is_usable = false;
      for (Group& group : groups_) {
        group.room_from[i] = group.room_from[i + 1] + RoomAt(group, i);
        is_usable |= RoomAt(group, i) > 0;
      }
      totals_from_[i] = totals_from_[i + 1];
      if (is_usable) AddTimes(totals_from_[i], FreeOn(i), 1);
    }
    dead_ends_.clear();
    return Visit(0);
  }

  // False only if the members that are left cannot fit the nodes from `position` on.
  bool MayFitFrom(size_t position) {
    work_ -= std::ssize(groups_);
    int64_t most = 0;
    Totals wanted{};
    for (const Group& group : groups_) {
      most += std::min(group.left, group.room_from[position]);
      AddTimes(wanted, group.each, group.left);
    }
    return most >= missing_.count() &&
           (has_spares_ || std::ranges::equal(wanted, totals_from_[position], std::less_equal()));
  }

  // The nodes from `position` on have no members yet.
  bool Visit(size_t position) {
    for (; position < nodes_.size() && work_ > 0; ++position) {
      const auto may_take = [&](const Group& g) { return g.left > 0 && RoomAt(g, position) > 0; };
      if (std::ranges::none_of(groups_, may_take)) continue;
      if (!MayFitFrom(position)) return false;
      if (!is_coupled_) {
        size_t state = position;
        for (const Group& group : groups_) state = absl::HashOf(state, group.left);
        // No node is better left empty.
        return dead_ends_.insert(state).second && Fill(position, 0, true);
      }
      if (Fill(position, 0, true)) return true;
    }
    return false;
  }

  bool Add(Group& group, NodeId node, const NodeCopies::Cards& cards = {}) {
    work_ -= kWorkPerStep;
    const Member* member = group.members[group.members.size() - group.left];
    if (copies_.Place(*member, node, cards) != Misfit::kNone) return false;
    --group.left;
    missing_.Count(*member->pod, 1);
    placed_.push_back(member);
    return true;
  }

  void TakeBack(Group& group) {
    ++group.left;
    missing_.Count(*placed_.back()->pod, -1);
    placed_.pop_back();
    copies_.RollBackTo(placed_.size());
  }

  bool HasMinimum() {
    if (missing_.count() > 0) return false;
    work_ -= std::ssize(placed_);
    MissingMembers missing = missing_at_first_;
    missing.TakeFrom(placed_);
    return missing.count() <= 0;
  }

  // Adds members to the node, from the groups from `first` on, and then goes on to the next node.
  bool Fill(size_t position, size_t first, bool is_empty) {
    if (HasMinimum()) return true;
    bool has_room = false;
    for (size_t i = 0; i < groups_.size() && work_ > 0; ++i) {
      Group& group = groups_[i];
      if (group.left == 0 || RoomAt(group, position) == 0 || (i < first && has_room)) continue;
      if (!Add(group, nodes_[position])) continue;
      has_room = true;
      if (i >= first && Fill(position, i, false)) return true;
      const size_t tried = has_shares_ ? StateOf(nodes_[position]) : 0;
      TakeBack(group);
      if (i >= first && has_shares_ && TryOtherCards(position, i, tried)) return true;
    }
    // A node that could take one more member is never the better for not taking it.
    return !is_empty && (is_coupled_ || !has_room) && Visit(position + 1);
  }

  bool IsSymmetric(const NodeInfo& info) const {
    return is_symmetric_ && !info.has_geometry() && !info.has_sharing_rules();
  }

  // A hash of the node's cards. Their order counts only where they can be told apart.
  size_t StateOf(NodeId node) {
    const NodeInfo& info = copies_.info(node);
    size_t state = 0;
    for (const DeviceLoad& card : info.load().devices) {
      if (!IsSymmetric(info)) state = absl::HashOf(state);
      state += absl::HashOf(card.kind, card.numa, card.free.memory_mib, card.free.cores,
                            card.free.slots);
    }
    return state;
  }

  bool TryOtherCards(size_t position, size_t group_position, size_t tried) {
    Group& group = groups_[group_position];
    const NodeId node = nodes_[position];
    const NodeInfo& info = copies_.info(node);
    const std::vector<NodeCopies::Cards> choices =
        ListCardChoices(*group.members[0]->pod, info.load(), IsSymmetric(info));
    // Where a card is cut at fixed places, the fitter alone chooses among them.
    is_complete_ &= choices.size() < kMaxCardChoices && !info.has_geometry();
    absl::flat_hash_set<size_t> seen = {tried};
    return std::ranges::any_of(choices, [&](const NodeCopies::Cards& cards) {
      if (work_ <= 0 || !Add(group, node, cards)) return false;
      if (seen.insert(StateOf(node)).second && Fill(position, group_position, false)) return true;
      TakeBack(group);
      return false;
    });
  }

  const CycleContext& context_;
  const MissingMembers& missing_at_first_;
  MissingMembers missing_;
  absl::Span<const NodeId> nodes_;
  NodeCopies& copies_;
  const Domain nowhere_;
  // Some members may be left out.
  const bool has_spares_;
  // No way to place the members has been passed over.
  bool is_complete_;
  bool is_coupled_ = false;
  bool has_shares_ = false;
  bool is_symmetric_ = true;
  int64_t work_ = kMaxSearchSteps * kWorkPerStep;
  // The first stands for the whole job, and a parent comes before its parts.
  std::vector<Set> sets_;
  std::vector<Group> groups_;
  std::vector<Totals> totals_from_;
  // Hashes of a position and the members left.
  absl::flat_hash_set<size_t> dead_ends_;
  std::vector<const Member*> placed_;
};

}  // namespace

Verdict SearchExactly(const CycleContext& context, const PodSet& root,
                      const MissingMembers& missing, absl::Span<const NodeId> nodes,
                      NodeCopies& copies) {
  if (root.members.size() > kMaxMembersSearched) return Verdict::kUnknown;
  return Search(context, root, missing, nodes, copies).Run();
}

}  // namespace berth
