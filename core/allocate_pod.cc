#include "core/allocate_pod.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "berth/v1/kubernetes.pb.h"
#include "core/batch/queue_rules.h"
#include "core/cache/describe.h"
#include "core/cache/pod_updates.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/ledger/reservation.h"
#include "core/ledger/transaction.h"
#include "core/model/obstacles.h"
#include "core/model/pod.h"
#include "core/placement/scored_node.h"
#include "core/queue/nominations.h"
#include "core/queue/pre_enqueue.h"

namespace berth {
namespace {

bool IsAmong(Placer::Among among, const std::string& node) {
  return among.empty() ||
         std::ranges::any_of(among, [&](const std::string* name) { return *name == node; });
}

struct Found {
  // Best first.
  std::vector<ScoredNode> nodes;
  // On the first of them. It may be unset if it was not asked for.
  std::optional<Placement> placement;
};

// Drops the nodes that the pod's queue cannot pay for. If that is all of them, it looks for other
// cards. Returns the queue's refusal if there are none.
std::optional<v1::Refusal> KeepAffordable(const std::shared_ptr<const Pod>& pod,
                                          Placer::Among among, const Cluster& cluster,
                                          const Evaluator& evaluator, Found& found) {
  const Ledger& ledger = cluster.ledger;
  const auto check = [&](const ScoredNode& scored) {
    const Placement placement{scored.node,
                              cluster.placer.AllocationOn(pod, evaluator, scored.node)};
    return CheckQueue(*pod, &placement, cluster.queues(), ledger);
  };
  const ScoredNode best = found.nodes.front();
  std::erase_if(found.nodes, [&](const ScoredNode& scored) { return check(scored).has_value(); });
  if (!found.nodes.empty()) return std::nullopt;

  const auto is_allowed = [&](NodeId node) { return IsAmong(among, ledger.info(node).name()); };
  if (!found.placement || !is_allowed(found.placement->node)) {
    found.placement = FindAffordablePlace(pod, best.node, is_allowed, cluster.settings(),
                                          cluster.queues(), ledger);
  }
  if (!found.placement) return check(best);
  found.nodes = {{found.placement->node, 0}};
  return std::nullopt;
}

// For a pending pod. Sets `refusal`, unless that is null, if it finds no node.
Found Search(const std::shared_ptr<const Pod>& pod, Placer::Among among, size_t limit,
             bool wants_placement, Cluster& cluster, v1::Refusal* refusal) {
  const auto refuse = [&](v1::Refusal why) {
    if (refusal != nullptr) *refusal = std::move(why);
    return Found();
  };
  CancelIfGangIsShort(*pod, cluster);
  if (std::optional<v1::Refusal> why = PreEnqueue(pod, cluster)) return refuse(*std::move(why));

  Transaction transaction(cluster.ledger);
  NominatedPlace nominated = FindNominatedPlace(pod, cluster, transaction);
  const std::string* own_node = nullptr;
  if (nominated.only_node) {
    own_node = &cluster.ledger.info(*nominated.only_node).name();
    if (!IsAmong(among, *own_node))
      return refuse(RefusalOfHeldPod(absl::StrCat("its room is kept on node ", *own_node)));
    among = {&own_node, 1};
  }

  const Evaluator evaluator = cluster.placer.EvaluatorFor(
      *pod, nominated.scope, RankModels(*pod, cluster.queues(), cluster.ledger));
  Found found{cluster.placer.Best(evaluator, among, limit), std::move(nominated.placement)};
  if (found.nodes.empty()) {
    if (refusal == nullptr) return {};
    return refuse(among.empty() ? RefuseForRoom(pod, cluster)
                                : cluster.placer.Explain(*pod, among, nominated.scope));
  }
  const Ledger& ledger = cluster.ledger;
  const bool was_let_in =
      found.placement && (!pod->batch.may_borrow || !ledger.queues().promises().empty());
  if (was_let_in || CostDependsOnPlace(*pod, cluster.queues(), ledger)) {
    if (auto full = KeepAffordable(pod, among, cluster, evaluator, found))
      return refuse(*std::move(full));
  }
  const NodeId best = found.nodes.front().node;
  if (!wants_placement || (found.placement && found.placement->node == best)) return found;

  found.placement = {best, cluster.placer.AllocationOn(pod, evaluator, best)};
  // A nominated pod has not been checked against its queue yet.
  if (auto full = CheckQueue(*pod, &*found.placement, cluster.queues(), cluster.ledger))
    return refuse(*std::move(full));
  return found;
}

}  // namespace

std::vector<ScoredNode> FindNodes(const RequestedPod& requested, Placer::Among among, size_t limit,
                                  Cluster& cluster, v1::Refusal* refusal) {
  if (requested.assigned == nullptr)
    return Search(requested.pod, among, limit, false, cluster, refusal).nodes;
  const NodeId node = requested.assigned->assigned->node;
  if (IsAmong(among, cluster.ledger.info(node).name())) return {{node, 0}};
  if (refusal != nullptr)
    *refusal = RefusalOfHeldPod("it " + DescribeAssignment(*requested.assigned, cluster.ledger));
  return {};
}

v1::AllocateResponse AllocatePod(const RequestedPod& requested, const v1::AllocateRequest& request,
                                 Cluster& cluster, absl::Time now) {
  v1::AllocateResponse response;
  if (requested.assigned != nullptr) {
    *response.mutable_grant() =
        DescribeGrant(*RenewGrant(*requested.assigned, now, cluster).assigned, cluster);
    return response;
  }

  const std::string* node = &request.node();
  v1::Refusal refusal;
  Found found = Search(requested.pod, {&node, node->empty() ? 0U : 1U}, 1, true, cluster,
                       request.skip_reason() ? nullptr : &refusal);
  if (found.nodes.empty()) {
    *response.mutable_refusal() = std::move(refusal);
    return response;
  }
  cluster.queue.RemoveGranted(*requested.pod, cluster.ledger);
  const v1::Pod* object = request.has_pod() ? &request.pod() : nullptr;
  *response.mutable_grant() =
      DescribeGrant(*AddGrant(*std::move(found.placement), object, now, cluster).assigned, cluster);
  return response;
}

}  // namespace berth
