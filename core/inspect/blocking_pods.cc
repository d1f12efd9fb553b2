#include "core/inspect/blocking_pods.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/cache/pod_table.h"
#include "core/ledger/allocation.h"
#include "core/ledger/ledger.h"
#include "core/ledger/transaction.h"
#include "core/model/pod.h"
#include "core/placement/node_filter.h"
#include "core/queue/defrag/clearing.h"

namespace berth {
namespace {

constexpr int kMostListed = 100;
// Beyond the nodes that the job still needs, so that there is a choice.
constexpr int kSpareNodes = 2;
constexpr ClearingLimits kLimits = {.sets = 4, .steps = 64};

class BlockingPods {
 public:
  // `earlier` have moved already, and are out of the ledger.
  BlockingPods(absl::Span<const AssignedPod> earlier, MovePlanner& planner, v1::DefragResponse& out)
      : earlier_(earlier), planner_(planner), ledger_(planner.context().ledger), out_(out) {}

  // Adds those of `pods` that keep the rest from moving. `take_room` puts in the ledger what they
  // move for.
  void Add(absl::Span<const AssignedPod> pods, const absl::flat_hash_set<std::string>* except_nodes,
           absl::FunctionRef<void(Transaction&)> take_room) {
    if (AddUnmovable(pods)) return;
    std::vector<AssignedPod> chosen(earlier_.begin(), earlier_.end());
    chosen.insert(chosen.end(), pods.begin(), pods.end());
    std::optional<std::vector<AssignedPod>> all = planner_.WithFollowers(chosen);
    if (!all) {
      AddOneTooMany(chosen);
      return;
    }
    Transaction transaction(ledger_);
    std::vector<AssignedPod> leaving = *all;
    std::erase_if(leaving, [&](const AssignedPod& one) {
      return !ledger_.info(one.node).allocations().contains(one.pod);
    });
    RemoveFromLedger(leaving, transaction);
    take_room(transaction);
    const auto without_place = planner_.ListWithoutPlace(*std::move(all), except_nodes);
    const auto has_none = [&](const AssignedPod& one) { return without_place.contains(one.pod); };
    // Otherwise they take the places of earlier ones.
    const bool is_own = std::ranges::any_of(leaving, has_none);
    for (const AssignedPod& one : leaving) {
      if (is_own ? has_none(one) : !without_place.empty())
        List(one, "it may move, but no place is left for it");
    }
  }

  bool is_full() const { return out_.blocking_pods_size() >= kMostListed; }

 private:
  bool AddUnmovable(absl::Span<const AssignedPod> pods) {
    bool any = false;
    for (const AssignedPod& one : pods) {
      if (planner_.MayMove(one)) continue;
      any = true;
      if (!is_full()) List(one, planner_.WhyNotMoved({one}));
    }
    return any;
  }

  // Each may move alone, as under a budget. More pods never make a forbidden set allowed.
  void AddOneTooMany(absl::Span<const AssignedPod> chosen) {
    const size_t count = *std::ranges::partition_point(
        std::views::iota(size_t{1}, chosen.size() + 1),
        [&](size_t size) { return planner_.WithFollowers(chosen.first(size)).has_value(); });
    List(chosen[count - 1], "with the other moves, " + planner_.WhyNotMoved(chosen.first(count)));
  }

  void List(const AssignedPod& one, std::string_view reason) {
    if (is_full() || !listed_.insert(one.pod).second) return;
    v1::BlockingPod& blocking = *out_.add_blocking_pods();
    *blocking.mutable_pod() = RefTo(*one.pod);
    blocking.set_node(ledger_.info(one.node).name());
    blocking.set_reason(reason);
  }

  const absl::Span<const AssignedPod> earlier_;
  MovePlanner& planner_;
  Ledger& ledger_;
  v1::DefragResponse& out_;
  absl::flat_hash_set<const Pod*> listed_;
};

// The pods that would have to leave one node.
struct Way {
  std::vector<AssignedPod> pods;
  size_t unmovable = 0;

  // A way that is still unused has at least one pod that blocks it.
  auto Distance() const { return std::tuple(std::max<size_t>(unmovable, 1), pods.size()); }
};

std::optional<Way> FindNearestWay(const NodeFilter& filter, NodeId node, MovePlanner& planner) {
  const NodeInfo& info = planner.context().ledger.info(node);
  if (!filter.Admits(info)) return std::nullopt;
  const auto may_move = [&](const Pod& pod) { return planner.MayMove({&pod, node}); };
  Clearings clearings = FindClearings(filter, info, may_move, kLimits);
  if (clearings.sets.empty())
    clearings = FindClearings(filter, info, [](const Pod&) { return true; }, kLimits);
  std::optional<Way> nearest;
  for (const std::vector<Occupant>& set : clearings.sets) {
    Way way;
    for (const Occupant& occupant : set) {
      way.pods.push_back({occupant.pod, node});
      if (!may_move(*occupant.pod)) ++way.unmovable;
    }
    if (!set.empty() && (!nearest || way.Distance() < nearest->Distance()))
      nearest = std::move(way);
  }
  return nearest;
}

}  // namespace

void AddBlockingPods(const StartGoal::Impasse& impasse, MovePlanner& planner,
                     v1::DefragResponse& out) {
  const CycleContext& context = planner.context();
  Transaction so_far(context.ledger);
  RemoveFromLedger(impasse.moved, so_far);
  absl::flat_hash_set<const Pod*> members;
  for (const Placement& start : impasse.starts) {
    so_far.Add(start.node, start.allocation);
    members.insert(start.allocation.pod.get());
  }
  const auto is_member = [&](const AssignedPod& one) { return members.contains(one.pod); };
  std::vector<Way> ways;
  const NodeFilter filter(context.settings, context.ledger, *impasse.member);
  for (const NodeId node : impasse.nodes) {
    std::optional<Way> way = FindNearestWay(filter, node, planner);
    if (way && std::ranges::none_of(way->pods, is_member)) ways.push_back(*std::move(way));
  }
  std::ranges::stable_sort(ways, {}, &Way::Distance);

  BlockingPods blocking(impasse.moved, planner, out);
  for (const Way& way :
       ways | std::views::take(std::min(impasse.missing + kSpareNodes, kMostListed))) {
    if (blocking.is_full()) return;
    const std::string* name = &context.ledger.info(way.pods.front().node).name();
    blocking.Add(way.pods, nullptr, [&](Transaction& transaction) {
      context.placer.Place(impasse.member, {&name, 1}, transaction);
    });
  }
}

void AddBlockingPods(absl::Span<const NodeId> nodes, absl::Span<const AssignedPod> occupants,
                     MovePlanner& planner, v1::DefragResponse& out) {
  absl::flat_hash_set<std::string> names;
  for (const NodeId node : nodes) names.insert(planner.context().ledger.info(node).name());
  BlockingPods({}, planner, out).Add(occupants, &names, [](Transaction&) {});
}

}  // namespace berth
