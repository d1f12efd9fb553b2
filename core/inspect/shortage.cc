#include <algorithm>
#include <cstdint>
#include <limits>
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
#include "core/ledger/transaction.h"
#include "core/model/card_demand.h"
#include "core/model/device.h"
#include "core/model/obstacles.h"
#include "core/model/request.h"
#include "core/placement/node_filter.h"
#include "core/queue/defrag/clearing.h"

namespace berth {
namespace {

// Nodes on which pods in the way are looked for, and how many of those are shown.
constexpr size_t kNodesSearched = 5;
constexpr size_t kNearMisses = 3;
constexpr ClearingLimits kSearchLimits = {.sets = 1, .steps = 24};

constexpr size_t kClosedNodesTried = 3;
constexpr size_t kRemedies = 4;
// On the scale of a relaxation's size.
constexpr double kSizeOfDeparture = 0.6;

// The parts of `least` that `room` lacks, added up.
float Distance(const Headroom& room, const Headroom& least) {
  const auto lack = [](float has, float wants) { return wants > has ? 1 - has / wants : 0.0F; };
  return lack(room.cpu_millis, least.cpu_millis) + lack(room.memory_bytes, least.memory_bytes) +
         lack(room.card_memory_mib, least.card_memory_mib) +
         lack(room.card_memory_percent, least.card_memory_percent) +
         lack(room.idle_cards, least.idle_cards);
}

class Shortage {
 public:
  // Nodes that have changed since `before` are those on which the pod has a reservation.
  Shortage(const NodeFilter& filter, const ClusterState& state, Revision before,
           v1::ExplainResponse& out)
      : filter_(filter),
        request_(*filter.pod().request),
        ledger_(state.ledger),
        settings_(state.settings()),
        before_(before),
        out_(out) {}

  void Explain(const v1::Refusal& refusal) && {
    SortNodes();
    std::vector<NodeId> promising = NearestNodes();
    FindNearMisses(promising);
    promising.insert(promising.end(), closed_with_room_.begin(), closed_with_room_.end());
    for (const v1::Obstacle& obstacle : refusal.obstacles()) {
      if (const auto node = ledger_.FindPresent(obstacle.node())) promising.push_back(*node);
    }
    FindRemedies(promising);
  }

 private:
  void SortNodes() {
    const Headroom least = LeastHeadroom(request_);

    by_distance_.reserve(ledger_.id_limit());
    for (NodeId node = 0; node < ledger_.id_limit(); ++node) {
      const Headroom& room = ledger_.headroom(node);
      if (filter_.Admits(ledger_.info(node))) {
        by_distance_.emplace_back(ledger_.revision(node) > before_ ? 0 : Distance(room, least),
                                  node);
      } else if (closed_with_room_.size() < kClosedNodesTried && Covers(room, least) &&
                 filter_.CheckRoom(ledger_.info(node)) != nullptr) {
        closed_with_room_.push_back(node);
      }
    }
  }

  // Whether the node is large enough, and has enough cards of a kind that would do.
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

  bool WouldDo(const CardDemand& demand, const DeviceKind& kind) {
    const auto [entry, is_new] = suits_.try_emplace({&demand, &kind});
    if (is_new) entry->second = WouldSuit(kind, demand, request_, settings_);
    return entry->second;
  }

  std::vector<NodeId> NearestNodes() {
    std::vector<std::pair<float, NodeId>> nearest;
    for (const auto& entry : by_distance_) {
      if (nearest.size() == kNodesSearched && nearest.back() < entry) continue;
      if (!CouldEverFit(ledger_.info(entry.second).load())) continue;
      nearest.insert(std::ranges::upper_bound(nearest, entry), entry);
      nearest.resize(std::min(nearest.size(), kNodesSearched));
    }
    std::vector<NodeId> nodes;
    nodes.reserve(nearest.size());
    for (const auto& [distance, node] : nearest) nodes.push_back(node);
    return nodes;
  }

  void FindNearMisses(const std::vector<NodeId>& nodes) {
    std::vector<std::pair<NodeId, std::vector<Occupant>>> misses;
    for (const NodeId node : nodes) {
      Clearings found = FindClearings(
          filter_, ledger_.info(node), [](const Pod& other) { return !other.batch.permanent; },
          kSearchLimits);
      if (!found.sets.empty()) misses.emplace_back(node, std::move(found.sets.front()));
    }
    std::ranges::stable_sort(misses, {}, [](const auto& failure) { return failure.second.size(); });
    misses.resize(std::min(misses.size(), kNearMisses));
    for (const auto& [node, in_the_way] : misses) {
      v1::NearMiss& failure = *out_.add_near_misses();
      failure.set_node(ledger_.info(node).name());
      Obstacles obstacles;
      filter_.Check(ledger_.info(node), &obstacles);
      failure.set_reason(std::move(obstacles).ToRefusal().reason());
      for (const Occupant& other : in_the_way)
        *failure.add_in_the_way() = DescribeNeighbour(other, settings_);
    }
  }

  static Relaxation ByDepartures(const v1::NearMiss& failure) {
    const v1::PodRef& first = failure.in_the_way(0).pod();
    const int others = failure.in_the_way_size() - 1;
    return {absl::StrCat("wait for, or move, pod ", first.namespace_(), "/", first.name(),
                         others == 0 ? "" : " and " + CountOf(others, "other")),
            kSizeOfDeparture * failure.in_the_way_size()};
  }

  static Relaxation ByDeleting(const std::vector<std::string>& claims) {
    return {AdviseDeleting(claims), 0, std::numeric_limits<uint64_t>::max()};
  }

  void FindRemedies(const std::vector<NodeId>& nodes) {
    std::vector<std::pair<Relaxation, std::string>> found;
    if (!out_.near_misses().empty()) {
      found.emplace_back(ByDepartures(out_.near_misses(0)), out_.near_misses(0).node());
    }
    absl::flat_hash_set<NodeId> tried;
    for (const NodeId node : nodes) {
      if (!tried.insert(node).second) continue;
      const NodeInfo& info = ledger_.info(node);
      if (auto relaxation = Relax(filter_.pod(), filter_.quota_left(), info, ledger_, settings_))
        found.emplace_back(*std::move(relaxation), info.name());
      if (const auto claims = FindClaimsToDelete(filter_, info, ledger_); !claims.empty())
        found.emplace_back(ByDeleting(claims), info.name());
    }
    std::ranges::stable_sort(found, {}, [](const auto& entry) { return entry.first.size; });
    absl::flat_hash_set<uint64_t> kinds;
    for (auto& [relaxation, node] : found) {
      if (kinds.size() == kRemedies || !kinds.insert(relaxation.kind).second) continue;
      v1::Remedy& remedy = *out_.add_remedies();
      remedy.set_change(std::move(relaxation.text));
      remedy.set_node(std::move(node));
    }
  }

  const NodeFilter& filter_;
  const Request& request_;
  const Ledger& ledger_;
  const Settings& settings_;
  const Revision before_;
  v1::ExplainResponse& out_;

  // The nodes that admit the pod and lack room.
  std::vector<std::pair<float, NodeId>> by_distance_;
  std::vector<NodeId> closed_with_room_;
  absl::flat_hash_map<std::pair<const CardDemand*, const DeviceKind*>, bool> suits_;
};

}  // namespace

v1::Refusal ExplainShortage(const Pod& pod, Cluster& copy, v1::ExplainResponse& out) {
  const Revision before = copy.ledger.revision();
  Transaction transaction(copy.ledger);
  copy.queue.IgnoreOwnReservations(pod, transaction);
  const NodeFilter filter(copy.settings(), copy.ledger, pod);
  NodeFilter::ScanResult scan = filter.Scan(copy.ledger);
  out.set_fitting_nodes(scan.feasible.size());
  if (scan.feasible.empty()) Shortage(filter, copy, before, out).Explain(scan.refusal);
  return std::move(scan.refusal);
}

}  // namespace berth
