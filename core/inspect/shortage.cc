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
#include "berth/v1/state.pb.h"
#include "core/cache/cluster_state.h"
#include "core/fit/host_rules.h"
#include "core/inspect/explain.h"
#include "core/inspect/stranding.h"
#include "core/inspect/wording.h"
#include "core/ledger/allocation.h"
#include "core/model/card_demand.h"
#include "core/model/device.h"
#include "core/model/obstacles.h"
#include "core/model/request.h"
#include "core/placement/node_filter.h"
#include "core/queue/defrag/clearing.h"
#include "core/queue/diagnosis.h"

namespace berth {
namespace {

// Nodes on which pods in the way are looked for at a time.
constexpr size_t kNodesSearched = 5;
constexpr ClearingLimits kSearchLimits = {.sets = 1, .steps = 24};

constexpr size_t kClosedNodesTried = 3;
constexpr double kSizeOfDeparture = 0.6;

// The parts of `least` that `room` lacks, added up.
float Distance(const Headroom& room, const Headroom& least) {
  const auto lack = [](float has, float wants) { return wants > has ? 1 - has / wants : 0.0F; };
  return lack(room.cpu_millis, least.cpu_millis) + lack(room.memory_bytes, least.memory_bytes) +
         lack(room.card_memory_mib, least.card_memory_mib) +
         lack(room.card_memory_percent, least.card_memory_percent) +
         lack(room.idle_cards, least.idle_cards);
}

// Says whether a node is large enough, and has enough cards of a kind that would do.
class SizeCheck {
 public:
  SizeCheck(const Request& request, const Settings& settings)
      : request_(request), settings_(settings) {}

  bool CouldEverFit(const NodeLoad& load) {
    if (request_.launch.cpu_millis > load.allocatable.cpu_millis ||
        request_.launch.memory_bytes > load.allocatable.memory_bytes) {
      return false;
    }
    return std::ranges::all_of(request_.cards, [&](const CardDemand& demand) {
      if (demand.certainty != CardDemand::Certainty::kRoom) return true;
      return demand.count <= std::ranges::count_if(load.devices, [&](const DeviceLoad& card) {
               const bool serves =
                   card.state == DeviceState::kInService || card.state == DeviceState::kUnaccounted;
               return serves && WouldDo(demand, *card.kind);
             });
    });
  }

 private:
  bool WouldDo(const CardDemand& demand, const DeviceKind& kind) {
    const auto [entry, is_new] = suits_.try_emplace({&demand, &kind});
    if (is_new) entry->second = WouldSuit(kind, demand, request_, settings_);
    return entry->second;
  }

  const Request& request_;
  const Settings& settings_;
  absl::flat_hash_map<std::pair<const CardDemand*, const DeviceKind*>, bool> suits_;
};

void ForEachNode(const Domain* among, const Ledger& ledger, auto visit) {
  if (among != nullptr) {
    std::ranges::for_each(*among, visit);
    return;
  }
  for (NodeId node = 0; node < ledger.id_limit(); ++node) visit(node);
}

std::vector<NodeId> NearestNodes(const NodeFilter& filter, const ClusterState& state,
                                 const Domain* among, const absl::flat_hash_set<NodeId>& except) {
  const Headroom least = LeastHeadroom(*filter.pod().request);
  SizeCheck size(*filter.pod().request, state.settings());
  std::vector<std::pair<float, NodeId>> nearest;
  ForEachNode(among, state.ledger, [&](NodeId node) {
    const std::pair entry(Distance(state.ledger.headroom(node), least), node);
    if (nearest.size() == kNodesSearched && nearest.back() < entry) return;
    const NodeInfo& info = state.ledger.info(node);
    if (except.contains(node) || !filter.Admits(info) || !size.CouldEverFit(info.load())) return;
    nearest.insert(std::ranges::upper_bound(nearest, entry), entry);
    nearest.resize(std::min(nearest.size(), kNodesSearched));
  });
  std::vector<NodeId> nodes;
  nodes.reserve(nearest.size());
  for (const auto& [distance, node] : nearest) nodes.push_back(node);
  return nodes;
}

WhatIf Delete(std::vector<std::string> claims) {
  std::string text = AdviseDeleting(claims);
  return {.text = std::move(text),
          .kind = "claims",
          .apply = [claims = std::move(claims)](Cluster& copy, absl::Time now) {
            v1::Changes changes;
            changes.mutable_deleted_resource_claims()->Assign(claims.begin(), claims.end());
            SendChanges(changes, copy, now);
          }};
}

}  // namespace

std::vector<Miss> FindMisses(const NodeFilter& filter, const ClusterState& state,
                             const Domain* among, absl::flat_hash_set<NodeId>& hopeless) {
  const std::string& gang = filter.pod().batch.gang;
  const auto may_go = [&](const Pod& other) {
    return !other.batch.permanent && (gang.empty() || other.batch.gang != gang);
  };
  std::vector<Miss> misses;
  for (const NodeId node : NearestNodes(filter, state, among, hopeless)) {
    Clearings found = FindClearings(filter, state.ledger.info(node), may_go, kSearchLimits);
    if (found.sets.empty()) {
      hopeless.insert(node);
    } else {
      misses.push_back({node, std::move(found.sets.front())});
    }
  }
  std::ranges::stable_sort(misses, {}, [](const Miss& miss) { return miss.in_the_way.size(); });
  return misses;
}

std::optional<WhatIf> WaitFor(absl::Span<const Occupant> in_the_way) {
  v1::Changes changes;
  for (const auto& [pod, kind] : in_the_way) {
    if (kind == AllocationKind::kStarving || kind == AllocationKind::kReplacement)
      return std::nullopt;
    *changes.add_deleted_pods() = RefTo(*pod);
  }
  if (in_the_way.empty()) return std::nullopt;
  return WhatIf{
      .text = absl::StrCat("wait for ", NamePods(*in_the_way.front().pod, in_the_way.size()),
                           " to end"),
      .size = kSizeOfDeparture * in_the_way.size(),
      .kind = "departures",
      .apply = [changes](Cluster& copy, absl::Time now) { SendChanges(changes, copy, now); },
      .departures = {changes.deleted_pods().begin(), changes.deleted_pods().end()}};
}

std::vector<WhatIf> ListRelaxations(const Pod& pod, int32_t pods, const Domain* among,
                                    const ClusterState& state) {
  const Ledger& ledger = state.ledger;
  const NodeFilter filter(state.settings(), ledger, pod);
  std::vector<NodeId> nodes = NearestNodes(filter, state, among, {});
  const Headroom least = LeastHeadroom(*pod.request);
  const size_t most = nodes.size() + kClosedNodesTried;
  ForEachNode(among, ledger, [&](NodeId node) {
    if (nodes.size() < most && Covers(ledger.headroom(node), least) &&
        !filter.Admits(ledger.info(node)) && filter.CheckRoom(ledger.info(node)) != nullptr)
      nodes.push_back(node);
  });
  const v1::Refusal refusal = filter.Scan(ledger, among).refusal;
  for (const v1::Obstacle& obstacle : refusal.obstacles()) {
    if (const auto node = ledger.FindPresent(obstacle.node())) nodes.push_back(*node);
  }

  std::vector<WhatIf> changes;
  absl::flat_hash_set<NodeId> tried;
  for (const NodeId node : nodes) {
    if (!tried.insert(node).second) continue;
    if (std::optional<WhatIf> change = Relax(filter, pods, ledger.info(node), state))
      changes.push_back(*std::move(change));
    if (auto claims = FindClaimsToDelete(filter, ledger.info(node), ledger); !claims.empty())
      changes.push_back(Delete(std::move(claims)));
  }
  return changes;
}

std::vector<WhatIf> ExplainShortage(const Pod& pod, Cluster& copy, v1::ExplainResponse& out) {
  const NodeFilter filter(copy.settings(), copy.ledger, pod);
  absl::flat_hash_set<NodeId> hopeless;
  std::vector<Miss> misses = FindMisses(filter, copy, nullptr, hopeless);
  std::erase_if(misses, [](const Miss& miss) { return miss.in_the_way.empty(); });
  misses.resize(std::min(misses.size(), kNearMisses));
  std::vector<WhatIf> changes;
  for (const auto& [node, in_the_way] : misses) {
    v1::NearMiss& miss = *out.add_near_misses();
    miss.set_node(copy.ledger.info(node).name());
    Obstacles obstacles;
    filter.Check(copy.ledger.info(node), &obstacles);
    miss.set_reason(std::move(obstacles).ToRefusal().reason());
    for (const Occupant& other : in_the_way)
      *miss.add_in_the_way() = DescribeNeighbour(other, copy.settings());
    if (std::optional<WhatIf> change = WaitFor(in_the_way)) changes.push_back(*std::move(change));
  }
  std::ranges::move(ListRelaxations(pod, 1, nullptr, copy), std::back_inserter(changes));
  return changes;
}

}  // namespace berth
