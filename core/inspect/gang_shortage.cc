#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "core/batch/domain_choice.h"
#include "core/batch/pod_sets.h"
#include "core/inspect/explain.h"
#include "core/inspect/wording.h"
#include "core/ledger/transaction.h"
#include "core/placement/node_filter.h"

namespace berth {
namespace {

// The roomiest domains that could hold the members are compared.
constexpr size_t kDomainsCompared = 8;
// After so many searches for pods in the way, the first domain that could hold them will do.
constexpr int kMaxSearches = 400;

// How some members could start.
struct Way {
  // Those that fit in free room.
  int32_t room = 0;
  NodeId first_node = 0;
  std::vector<Occupant> in_the_way;
};

struct DomainWay {
  std::string name;
  Domain nodes;
  size_t members = 0;
  Way way;
};

// Places a gang's members one by one, and takes out the fewest pods that it finds for each.
class WayFinder {
 public:
  WayFinder(const CycleContext& context, Cluster& copy) : context_(context), copy_(copy) {}

  // False if departures would not do. `within` is null for all nodes.
  bool Clear(const PodSet& set, const Domain* within, Way& way) {
    if (set.topology == nullptr || !set.topology->required) return ClearParts(set, within, way);
    const DomainChoice choice(context_, set, within);
    std::vector<DomainWay> ways;
    for (const Domain* domain : choice.Fallbacks()) {
      if (domain == nullptr) return ClearParts(set, nullptr, way);
      const size_t mark = transaction_.size();
      if (Way here; ClearParts(set, domain, here))
        ways.push_back({"", *domain, set.members.size(), std::move(here)});
      transaction_.RollBackTo(mark);
      if (ways.size() == kDomainsCompared ||
          (!ways.empty() && (searches_ > kMaxSearches || ways.back().way.in_the_way.empty())))
        break;
    }
    if (ways.empty()) return false;
    std::ranges::stable_sort(ways, {}, [](const DomainWay& one) {
      return std::pair(one.way.in_the_way.size(), -one.way.room);
    });
    const bool is_cleared = ClearParts(set, &ways.front().nodes, way);
    if (within == nullptr && nearest_.empty() && !ways.front().way.in_the_way.empty()) {
      ways.resize(std::min(ways.size(), kNearMisses));
      for (DomainWay& one : ways) one.name = context_.topology.NameOf(*set.topology, one.nodes);
      nearest_ = std::move(ways);
    }
    return is_cleared;
  }

  // Returns the members that do not fit.
  std::vector<const Member*> FillFreeRoom(std::vector<const Member*> members,
                                          const Domain* domain) {
    const Pod* unfit = nullptr;
    PlaceInPasses(members, [&](const Member* member) {
      if (unfit != nullptr && AreAlike(*member->pod, *unfit)) return false;
      unfit = Place(*member, domain) ? nullptr : member->pod.get();
      return unfit == nullptr;
    });
    return members;
  }

  // The best domains for the first of the outermost sets that has pods in its way.
  const std::vector<DomainWay>& nearest() const { return nearest_; }
  void RollBack() { transaction_.RollBackTo(0); }

 private:
  bool Place(const Member& member, const Domain* domain) {
    std::vector<const std::string*> names;
    if (domain != nullptr) {
      for (const NodeId node : *domain) names.push_back(&context_.ledger.info(node).name());
    }
    return context_.placer.Place(member.pod, names, transaction_).has_value();
  }

  bool ClearParts(const PodSet& set, const Domain* domain, Way& way) {
    if (!set.parts.empty()) {
      return std::ranges::all_of(set.parts,
                                 [&](const PodSet& part) { return Clear(part, domain, way); });
    }
    const std::vector<const Member*> left = FillFreeRoom(set.members, domain);
    way.room += std::ssize(set.members) - std::ssize(left);
    absl::flat_hash_map<const Request*, absl::flat_hash_set<NodeId>> hopeless;
    return std::ranges::all_of(left, [&](const Member* member) {
      return Place(*member, domain) ||
             ClearFor(*member, domain, hopeless[member->pod->request.get()], way);
    });
  }

  bool ClearFor(const Member& member, const Domain* domain, absl::flat_hash_set<NodeId>& hopeless,
                Way& way) {
    std::vector<Miss> misses;
    const NodeFilter filter(context_.settings, context_.ledger, *member.pod);
    for (size_t known = hopeless.size() + 1; misses.empty() && known != hopeless.size();) {
      known = hopeless.size();
      misses = FindMisses(filter, copy_, domain, hopeless);
      ++searches_;
    }
    if (misses.empty()) return false;
    const auto& [node, in_the_way] = misses.front();
    if (way.in_the_way.empty()) way.first_node = node;
    for (const Occupant& other : in_the_way) {
      way.in_the_way.push_back(other);
      if (other.is_reservation()) {
        transaction_.Unreserve(node, [&](const Occupant& kept) { return kept == other; });
      } else {
        transaction_.Remove(node, *other.pod);
      }
    }
    const Domain only = {node};
    return Place(member, &only);
  }

  const CycleContext& context_;
  Cluster& copy_;
  Transaction transaction_{context_.ledger};
  std::vector<DomainWay> nearest_;
  int searches_ = 0;
};

void AddNearMiss(const DomainWay& one, const Cluster& copy, v1::ExplainResponse& out) {
  v1::NearMiss& miss = *out.add_near_misses();
  miss.set_domain(one.name);
  miss.set_node(copy.ledger.info(one.way.first_node).name());
  miss.set_reason(
      absl::StrCat(one.name, " has room for ", one.way.room, " of ", CountOf(one.members, "pod")));
  for (const Occupant& other : one.way.in_the_way)
    *miss.add_in_the_way() = DescribeNeighbour(other, copy.settings());
}

WhatIf PreferTopology(const Pod& pod) {
  const auto apply = [&pod](Cluster& copy, absl::Time) {
    if (const PodGroup* group = copy.FindPodGroup(pod.batch.gang); group && group->topology)
      copy.pod_groups.Edit(pod.batch.gang).group.topology->required = false;
    EditMembers(pod, copy, [](Pod& member) {
      if (member.batch.topology) member.batch.topology->required = false;
    });
  };
  return {"make its required topology a preferred one", 1, "topology", apply};
}

}  // namespace

std::vector<WhatIf> ExplainGangShortage(WaitingJob& job, Cluster& copy, v1::ExplainResponse& out) {
  std::vector<const Member*> members;
  members.reserve(job.members.size());
  for (const Member& member : job.members) members.push_back(&member);
  std::vector<AssignedPod> assigned;
  std::ranges::copy(job.lister.Staying(*job.gang), std::back_inserter(assigned));
  const PodSet root = BuildPodSets(job.gang, members, assigned);

  WayFinder finder(job.context, copy);
  Way whole;
  const bool is_cleared = finder.Clear(root, nullptr, whole);
  finder.RollBack();
  std::vector<WhatIf> changes;
  const auto offer = [&](const Way& way) {
    if (std::optional<WhatIf> change = WaitFor(way.in_the_way))
      changes.push_back(*std::move(change));
  };
  if (is_cleared) offer(whole);
  for (const DomainWay& one : finder.nearest()) {
    AddNearMiss(one, copy, out);
    if (root.IsChain()) offer(one.way);
  }
  if (is_cleared && finder.nearest().empty() && !whole.in_the_way.empty())
    AddNearMiss({"the cluster", {}, members.size(), whole}, copy, out);

  const Domain* domain =
      root.IsChain() && !finder.nearest().empty() ? &finder.nearest().front().nodes : nullptr;
  if (const auto left = finder.FillFreeRoom(members, domain); !left.empty()) {
    std::ranges::move(ListRelaxations(*left.front()->pod, left.size(), domain, copy),
                      std::back_inserter(changes));
  }
  if (copy.RequiredDomainOf(job.pod) != nullptr) changes.push_back(PreferTopology(job.pod));
  return changes;
}

}  // namespace berth
