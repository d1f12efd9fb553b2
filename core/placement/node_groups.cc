#include "core/placement/node_groups.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/model/node_rules.h"
#include "core/model/obstacles.h"

namespace berth {

void NodeGroups::Regroup(NodeId node) {
  if (const State* before = std::exchange(states_[node], nullptr)) {
    const auto group = groups_.find(*before);
    group->second.erase(node);
    if (group->second.empty()) groups_.erase(group);
  }
  const NodeInfo& info = ledger_.info(node);
  if (!info.present()) return;

  const Node& object = info.node();
  State state{info.load(), object.taints, object.cordoned,
              !info.allocations().empty() || !info.reservations().empty()};
  if (!info.told_by_load() || !object.fault.empty() || !object.vendor_faults.empty() ||
      !object.unregistered_vendors.empty())
    state.alone = node;
  const auto group = groups_.try_emplace(std::move(state)).first;
  group->second.insert(node);
  states_[node] = &group->first;
}

v1::Refusal NodeGroups::Explain(const NodeFilter& filter) {
  if (!filter.rules().empty() || !filter.DependsOnLoadAlone() ||
      !TakesAnyNode(*filter.pod().request))
    return filter.Scan(ledger_).refusal;

  states_.resize(ledger_.id_limit());
  ledger_.ForEachChanged(revision_, [&](NodeId node) { Regroup(node); });

  // In the order of a scan, as that decides which node an obstacle names.
  std::vector<std::pair<NodeId, int32_t>> firsts;
  firsts.reserve(groups_.size());
  for (const auto& [state, nodes] : groups_) firsts.emplace_back(*nodes.begin(), nodes.size());
  std::ranges::sort(firsts);

  Obstacles obstacles;
  for (const auto& [node, count] : firsts) {
    obstacles.set_weight(count);
    filter.Check(ledger_.info(node), &obstacles);
  }
  return std::move(obstacles).ToRefusal();
}

}  // namespace berth
