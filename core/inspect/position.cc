#include "core/inspect/position.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/str_cat.h"
#include "core/cluster/subject.h"
#include "core/fit/fitter.h"
#include "core/fit/node_rules.h"
#include "core/inspect/wording.h"
#include "core/kube/policy_names.h"
#include "core/placement/evaluator.h"
#include "core/policy/policies.h"

namespace berth {
namespace {

constexpr size_t kAlternatives = 3;

void ListNeighbours(const Pod& pod, const NodeInfo& info, const Settings& settings,
                    v1::Position& out) {
  absl::btree_map<std::string_view, const Pod*> neighbours;
  for (int card = 0; std::cmp_less(card, info.load().devices.size()); ++card) {
    const absl::Span<const Resident> residents = info.residents(card);
    if (std::ranges::count(residents, &pod, &Resident::pod) == 0) continue;
    for (const Resident& resident : residents) neighbours[resident.pod->key] = resident.pod;
  }
  neighbours.erase(pod.key);
  for (const auto& [key, other] : neighbours)
    *out.add_neighbours() = DescribeNeighbour(*other, settings);
}

// Of a pod that would fit where it is.
std::string DescribeRank(const v1::ExplainResponse& out) {
  const v1::Position& position = out.position();
  if (out.fitting_nodes() == 0) return "no other node could take it now";
  const std::string all = CountOf(out.fitting_nodes() + 1, "node");
  if (position.rank() == 1) {
    return absl::StrCat(position.node_policy(), " rates none higher of the ", all,
                        " that could take it now");
  }
  return absl::StrCat("as things are now, ", position.node_policy(), " rates ", position.rank() - 1,
                      " higher of the ", all, " that could take it");
}

}  // namespace

void ExplainPosition(const KnownPod& known, const Cluster& cluster, v1::ExplainResponse& out) {
  const Pod& pod = *known.hold->pod;
  const Ledger& ledger = cluster.ledger();
  const Settings& settings = cluster.settings();
  const NodeInfo& own = ledger.info(known.hold->node);
  v1::Position& position = *out.mutable_position();
  position.set_node(own.name());
  *position.mutable_devices() = cluster.pods().Describe(*known.hold).devices();
  position.set_node_policy(NameOf(pod.request->node_policy.kind));
  ListNeighbours(pod, own, settings, position);
  out.set_reason(absl::StrCat("it ", WhereHeld(known, cluster), "; "));
  if (!pod.fault.empty() || !own.present()) {
    absl::StrAppend(out.mutable_reason(),
                    own.present() ? pod.fault : "the engine does not know that node");
    return;
  }

  // A learner of its own, since catching up would move the engine's prices.
  Learner learner(settings, ledger, cluster.placer().learner().Recall());
  if (UsesOutlook(*pod.request)) learner.CatchUp();
  BestSets best_sets;
  const Policies policies = PoliciesFor(*pod.request, settings, learner.outlook(), best_sets);
  // Its quota counts it already.
  const Quota no_quota;
  Fitter fitter(settings, pod, no_quota, *policies.card);
  const auto rate = [&](const NodeInfo& info, Obstacles& obstacles) -> std::optional<int64_t> {
    if (!NodeAdmits(*pod.request, info, &obstacles)) return std::nullopt;
    const Assignment* assignment = fitter.Fit(info, &obstacles);
    return assignment == nullptr ? std::nullopt
                                 : std::optional(policies.node->Score(info, *assignment));
  };

  std::vector<ScoredNode> scored_nodes;
  Obstacles elsewhere;
  for (NodeId node = 0; node < ledger.id_limit(); ++node) {
    if (node == own.id()) continue;
    if (const auto score = rate(ledger.info(node), elsewhere))
      scored_nodes.push_back({node, *score});
  }
  out.set_fitting_nodes(scored_nodes.size());
  *out.mutable_obstacles() = std::move(elsewhere).ToRefusal().obstacles();
  std::vector<ScoredNode> best(std::min(scored_nodes.size(), kAlternatives));
  std::ranges::partial_sort_copy(scored_nodes, best, IsBetter);
  for (const ScoredNode& scored : best) position.add_alternatives(ledger.info(scored.node).name());

  NodeInfo without = own;
  without.Remove(pod);
  Obstacles here;
  if (const std::optional<int64_t> score = rate(without, here)) {
    position.set_rank(1 + std::ranges::count_if(scored_nodes, [&](const ScoredNode& scored) {
                        return scored.score > *score;
                      }));
    absl::StrAppend(out.mutable_reason(), DescribeRank(out));
  } else {
    absl::StrAppend(out.mutable_reason(),
                    "it would not be put there now: ", std::move(here).ToRefusal().reason());
  }
}

}  // namespace berth
