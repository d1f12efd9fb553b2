#include "core/cluster/lone_pod.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "core/batch/queue_rules.h"
#include "core/ledger/transaction.h"
#include "core/model/obstacles.h"

namespace berth {
namespace {

bool Includes(Placer::Among among, const std::string& node) {
  return among.empty() ||
         std::ranges::any_of(among, [&](const std::string* name) { return *name == node; });
}

// Drops the offers that the pod's queue cannot pay for. If that is all of them, it looks for other
// cards, and puts those in `opening`. Returns the queue's refusal if there are none.
std::optional<v1::Refusal> KeepAffordable(const std::shared_ptr<const Pod>& pod,
                                          Placer::Among among, Cluster& cluster,
                                          Evaluator& evaluator,
                                          std::vector<ScoredNode>& scored_nodes, Opening& opening) {
  const Queues& queues = cluster.objects().queues();
  const Ledger& ledger = cluster.ledger();
  const auto check = [&](const ScoredNode& scored) {
    const Placed place{scored.node, cluster.placer().AllocationOn(pod, evaluator, scored.node)};
    return CheckQueue(*pod, &place, queues, ledger);
  };
  const ScoredNode best = scored_nodes.front();
  std::erase_if(scored_nodes, [&](const ScoredNode& scored) { return check(scored).has_value(); });
  if (!scored_nodes.empty()) return std::nullopt;

  const auto is_allowed = [&](NodeId node) { return Includes(among, ledger.info(node).name()); };
  if (!opening.place || !is_allowed(opening.place->node)) {
    opening.place =
        FindAffordablePlace(pod, best.node, is_allowed, cluster.settings(), queues, ledger);
  }
  if (!opening.place) return check(best);
  scored_nodes = {{opening.place->node, 0}};
  return std::nullopt;
}

// Calls `use` with the best nodes, if there are any, while the ledger is as they were found in it.
void Search(const std::shared_ptr<const Pod>& subject, Placer::Among among, size_t limit,
            Cluster& cluster, v1::Refusal* refusal,
            absl::FunctionRef<void(std::vector<ScoredNode>, Evaluator&, const Opening&)> use) {
  const Pod& pod = *subject;
  const auto refuse = [&](v1::Refusal why) {
    if (refusal != nullptr) *refusal = std::move(why);
  };
  WaitingList& waiting = cluster.waiting();
  if (std::optional<v1::Refusal> bar = waiting.FindBar(pod)) {
    refuse(*std::move(bar));
    return;
  }
  Transaction transaction(cluster.ledger());
  const std::string* own_node = nullptr;
  Opening opening = waiting.OpenRoomOf(subject, transaction);
  if (opening.only_node) {
    own_node = &cluster.ledger().info(*opening.only_node).name();
    if (!Includes(among, *own_node)) {
      refuse(RefusalOfGatedPod(absl::StrCat("its room is kept on node ", *own_node)));
      return;
    }
    among = {&own_node, 1};
  }
  Evaluator evaluator = cluster.placer().EvaluatorFor(pod);
  std::vector<ScoredNode> scored_nodes = cluster.placer().Best(evaluator, among, limit);
  if (!scored_nodes.empty() &&
      CostDependsOnResidents(pod, cluster.objects().queues(), cluster.ledger())) {
    if (auto full = KeepAffordable(subject, among, cluster, evaluator, scored_nodes, opening)) {
      refuse(*std::move(full));
      return;
    }
  }
  if (!scored_nodes.empty()) {
    use(std::move(scored_nodes), evaluator, opening);
    return;
  }
  if (refusal == nullptr) return;
  std::optional<v1::Refusal> excuse = among.empty() ? waiting.FindExcuse(pod) : std::nullopt;
  refuse(excuse ? *std::move(excuse) : cluster.placer().Explain(pod, among));
}

}  // namespace

std::vector<ScoredNode> FindOffers(const Subject& subject, Placer::Among among, size_t limit,
                                   Cluster& cluster, v1::Refusal* refusal) {
  std::vector<ScoredNode> found;
  if (subject.holder == nullptr) {
    Search(subject.pod, among, limit, cluster, refusal,
           [&](std::vector<ScoredNode> scored_nodes, Evaluator&, const Opening&) {
             found = std::move(scored_nodes);
           });
  } else if (const NodeId node = subject.holder->hold->node;
             Includes(among, cluster.ledger().info(node).name())) {
    found.push_back({node, 0});
  } else if (refusal != nullptr) {
    *refusal = RefusalOfGatedPod("it " + WhereHeld(*subject.holder, cluster));
  }
  return found;
}

v1::AllocateResponse GrantPod(const Subject& subject, const v1::AllocateRequest& request,
                              Cluster& cluster, absl::Time now) {
  v1::AllocateResponse response;
  Pods& pods = cluster.pods();
  if (subject.holder != nullptr) {
    if (!subject.holder->bound()) pods.Renew(*subject.holder, now);
    *response.mutable_grant() = pods.Describe(*subject.holder->hold);
    return response;
  }
  const std::string* node = &request.node();
  v1::Refusal refusal;
  std::optional<Placed> place;
  Search(subject.pod, {&node, node->empty() ? 0U : 1U}, 1, cluster,
         request.skip_reason() ? nullptr : &refusal,
         [&](const std::vector<ScoredNode>& scored_nodes, Evaluator& evaluator,
             const Opening& opening) {
           const NodeId best = scored_nodes.front().node;
           if (opening.place && opening.place->node == best) {
             place = opening.place;
             return;
           }
           place = {best, cluster.placer().AllocationOn(subject.pod, evaluator, best)};
           // What a share costs its queue depends on the card, which is known only now.
           if (auto full = CheckQueue(*subject.pod, &*place, cluster.objects().queues(),
                                      cluster.ledger())) {
             refusal = *std::move(full);
             place.reset();
           }
         });
  if (!place) {
    *response.mutable_refusal() = std::move(refusal);
    return response;
  }
  cluster.waiting().Leave(*subject.pod);
  const KnownPod& known = pods.Grant(place->node, std::move(place->allocation),
                                     request.has_pod() ? &request.pod() : nullptr, now);
  *response.mutable_grant() = pods.Describe(*known.hold);
  return response;
}

void ReleaseGrant(KnownPod& known, std::string_view failure, Cluster& cluster) {
  const NodeInfo& info = cluster.ledger().info(known.hold->node);
  Placed place{info.id(), info.allocations().at(known.hold->pod.get())};
  const bool may_return = !failure.empty() && known.sent_in && info.present();
  cluster.pods().Release(known);
  if (may_return) cluster.waiting().NoteFailure(std::move(place), failure);
}

}  // namespace berth
