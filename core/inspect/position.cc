#include <algorithm>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "core/cache/describe.h"
#include "core/inspect/explain.h"
#include "core/inspect/wording.h"
#include "core/kube/policy_names.h"
#include "core/ledger/allocation.h"
#include "core/ledger/transaction.h"
#include "core/placement/evaluator.h"
#include "core/placement/node_filter.h"
#include "core/placement/scored_node.h"

namespace berth {
namespace {

constexpr size_t kAlternatives = 3;

void ListNeighbours(const Pod& pod, const NodeInfo& info, const Settings& settings,
                    v1::Position& out) {
  absl::btree_map<std::string_view, Occupant> neighbours;
  for (int card = 0; std::cmp_less(card, info.load().devices.size()); ++card) {
    const absl::Span<const Resident> residents = info.residents(card);
    if (std::ranges::count(residents, &pod, &Resident::pod) == 0) continue;
    for (const Resident& resident : residents) neighbours[resident.pod->key] = resident.occupant();
  }
  neighbours.erase(pod.key);
  for (const auto& [key, other] : neighbours)
    *out.add_neighbours() = DescribeNeighbour(other, settings);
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

void ExplainPosition(const CachedPod& cached, Cluster& copy, v1::ExplainResponse& out) {
  const Pod& pod = *cached.assigned->pod;
  const NodeId own = cached.assigned->node;
  const Ledger& ledger = copy.ledger;
  v1::Position& position = *out.mutable_position();
  position.set_node(ledger.info(own).name());
  *position.mutable_devices() = DescribeGrant(*cached.assigned, copy).devices();
  position.set_node_policy(NameOf(pod.request->node_policy.kind));
  ListNeighbours(pod, ledger.info(own), copy.settings(), position);

  out.set_reason(absl::StrCat("it ", DescribeAssignment(cached, ledger), "; "));
  if (!pod.fault.empty() || !ledger.info(own).present()) {
    const char* absence = ledger.info(own).known() ? "that node is outside the node pool"
                                                   : "the engine does not know that node";
    absl::StrAppend(out.mutable_reason(), ledger.info(own).present() ? pod.fault : absence);
    return;
  }

  copy.placer.UpdatePricesFor(pod);
  Transaction transaction(copy.ledger);
  transaction.Remove(own, pod);
  const Evaluator evaluator = copy.placer.EvaluatorFor(pod);
  std::vector<NodeId> others(ledger.id_limit());
  std::iota(others.begin(), others.end(), 0);
  std::erase(others, own);
  const NodeFilter::ScanResult scan = evaluator.filter().Scan(ledger, &others);
  out.set_fitting_nodes(scan.feasible.size());
  *out.mutable_obstacles() = scan.refusal.obstacles();

  const std::vector<ScoredNode> ranked = copy.placer.Best(evaluator, {}, kMaxNodes);
  for (const ScoredNode& other : ranked) {
    if (other.node != own && std::cmp_less(position.alternatives_size(), kAlternatives))
      position.add_alternatives(ledger.info(other.node).name());
  }
  if (const auto here = std::ranges::find(ranked, own, &ScoredNode::node); here != ranked.end()) {
    position.set_rank(1 + std::ranges::count_if(ranked, [&](const ScoredNode& other) {
                        return other.score > here->score;
                      }));
    absl::StrAppend(out.mutable_reason(), DescribeRank(out));
  } else {
    const std::vector<NodeId> only_own = {own};
    absl::StrAppend(out.mutable_reason(), "it would not be put there now: ",
                    evaluator.filter().Scan(ledger, &only_own).refusal.reason());
  }
}

}  // namespace berth
