#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "berth/v1/kubernetes.pb.h"
#include "core/batch/job.h"
#include "core/cache/cache_lister.h"
#include "core/cache/describe.h"
#include "core/cache/dra_objects.h"
#include "core/cache/objects.h"
#include "core/cache/pod_table.h"
#include "core/cache/selectors.h"
#include "core/cache/stored_object.h"
#include "core/inspect/lookup.h"
#include "core/inspect/questions.h"
#include "core/inspect/wording.h"
#include "core/kube/pod_reader.h"
#include "core/kube/successor.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/model/batch.h"
#include "core/model/device.h"
#include "core/model/node.h"
#include "core/model/node_rules.h"
#include "core/model/pod.h"
#include "core/plan.h"

namespace berth {
namespace {

using v1::Move;

class Drain {
 public:
  explicit Drain(Cluster& copy) : copy_(copy), ledger_(copy.ledger) {}

  absl::Status TakeOutNode(const std::string& name) {
    const absl::StatusOr<NodeId> id = LookUpNode(name, ledger_);
    if (!id.ok()) return id.status();
    for (const auto& [pod, allocation] : ledger_.info(*id).allocations()) Hit(*pod, *id);
    Node node = ledger_.info(*id).node();
    node.cordoned = true;
    // Kubernetes adds this, and a spread constraint may honour it.
    if (std::ranges::count(node.taints, CordonTaint()) == 0) node.taints.push_back(CordonTaint());
    ledger_.SetNode(std::move(node));
    return absl::OkStatus();
  }

  absl::Status TakeOutCard(const std::string& id) {
    const absl::StatusOr<CardPlace> card = LookUpCard(id, ledger_);
    if (!card.ok()) return card.status();
    const NodeInfo& info = ledger_.info(card->node);
    Node node = info.node();
    Device& device = node.devices[card->position];
    for (const Pod* pod : info.PodsOn(card->position)) Hit(*pod, card->node);
    for (const auto& [occupant, vendor] : info.UnaccountedPods()) {
      if (vendor != device.kind->vendor) continue;
      Hit(*occupant.pod, card->node);
      unsure_.insert(occupant.pod->key);
    }
    device.state = DeviceState::kDisabled;
    ledger_.SetNode(std::move(node));
    return absl::OkStatus();
  }

  v1::DrainResponse Rehearse(absl::Time now) && {
    v1::Changes changes;
    ListMoves(changes);
    std::vector<std::shared_ptr<const Pod>> gone;
    for (const v1::PodRef& ref : changes.deleted_pods()) gone.push_back(copy_.pods.Find(ref)->pod);
    ApplyChanges(changes, now, copy_);
    for (const std::shared_ptr<const Pod>& pod : gone) ClearClaimsOf(*pod, copy_);
    // If this fails, the pods that need it say so.
    EvaluateSelectors(copy_.evaluator, copy_).IgnoreError();
    v1::Plan plan = PlanPods(ListPodsToPlace(), copy_, now);
    for (v1::PlannedPod& planned : *plan.mutable_pods()) {
      const auto found = to_place_.find(PodKey(planned.namespace_(), planned.name()));
      if (found == to_place_.end()) continue;
      Move& move = *found->second;
      move.set_outcome(planned.outcome() == v1::PlannedPod::PLACED ? Move::OUTCOME_MOVES
                                                                   : Move::OUTCOME_NO_ROOM);
      move.set_to_node(planned.node());
      move.mutable_to_devices()->Swap(planned.mutable_devices());
      move.set_reason(planned.reason());
    }
    out_.mutable_evictions()->Swap(plan.mutable_evictions());
    return std::move(out_);
  }

 private:
  void Hit(const Pod& pod, NodeId node) {
    hit_[{ledger_.info(node).name(), pod.key}] = copy_.pods.Find(pod.key);
  }

  void ListMoves(v1::Changes& changes) {
    std::vector<std::pair<const Pod*, Move*>> evicted;
    for (const auto& [place, cached] : hit_) {
      Move& move = *out_.add_moves() = StartMove(*cached, copy_);
      if (unsure_.contains(cached->pod->key))
        move.add_warnings("no record says which card it uses, so it may be this one");
      v1::Pod object = StoredPod(cached->stored);
      const Succession succession = cached->bound() ? SuccessionOf(object) : Succession::kMadeAgain;
      if (succession == Succession::kTiedToNode) {
        move.set_outcome(Move::OUTCOME_STAYS);
        continue;
      }
      *changes.add_deleted_pods() = RefTo(*cached->pod);
      if (cached->pod->terminating) {
        move.set_outcome(Move::OUTCOME_LEAVING);
        continue;
      }
      if (cached->bound()) evicted.emplace_back(cached->assigned->pod.get(), &move);
      if (succession == Succession::kNone) {
        move.set_outcome(Move::OUTCOME_LOST);
        continue;
      }
      if (const std::string& unchecked = cached->pod->unchecked; !unchecked.empty()) {
        move.add_warnings(absl::StrCat("only kube-scheduler checks ", unchecked,
                                       ", so it may go elsewhere, or nowhere"));
      }
      *changes.add_pods() = SuccessorOf(std::move(object));
      to_place_[cached->pod->key] = &move;
      if (!cached->pod->batch.gang.empty()) gangs_.insert(cached->pod->batch.gang);
    }
    Warn(evicted);
  }

  void Warn(const std::vector<std::pair<const Pod*, Move*>>& evicted) {
    CacheLister lister(copy_);
    absl::flat_hash_set<const Pod*> gone;
    for (const auto& [pod, move] : evicted) gone.insert(pod);
    absl::flat_hash_map<const DisruptionBudget*, int32_t> drawn;
    for (const auto& [pod, move] : evicted) {
      for (const DisruptionBudget* budget : lister.BudgetsOf(*pod)) {
        if (++drawn[budget] <= lister.DisruptionsLeft(*budget)) continue;
        move->add_warnings(absl::StrCat("its disruption budget ", budget->key, " allows ",
                                        CountOf(lister.DisruptionsLeft(*budget), "eviction"),
                                        " now, so this one would have to wait"));
      }
      if (pod->batch.gang.empty()) continue;
      const Gang& gang = lister.GangOf(*pod);
      MissingMembers missing(gang);
      int others = 0;
      for (const AssignedPod& assigned_pod : lister.Staying(gang)) {
        if (gone.contains(assigned_pod.pod)) continue;
        missing.Count(*assigned_pod.pod, 1);
        ++others;
      }
      if (others > 0 && missing.count() > 0) {
        move->add_warnings(absl::StrCat("gang ", gang.key,
                                        " falls below its minimum, which stalls ",
                                        CountOf(others, "member"), " elsewhere"));
      }
    }
  }

  // The new pods, and the other pending members of their gangs. What the rest of the pending pods
  // would take or evict is no effect of the drain.
  std::vector<const CachedPod*> ListPodsToPlace() const {
    std::vector<const CachedPod*> pods;
    for (const CachedPod* cached : copy_.pods.pending()) {
      if (to_place_.contains(cached->pod->key) || gangs_.contains(cached->pod->batch.gang))
        pods.push_back(cached);
    }
    std::ranges::sort(pods, {}, &CachedPod::arrival);
    return pods;
  }

  Cluster& copy_;
  Ledger& ledger_;
  // By node and pod.
  absl::btree_map<std::pair<std::string, std::string>, const CachedPod*> hit_;
  absl::flat_hash_set<std::string> unsure_;
  absl::flat_hash_set<std::string> gangs_;
  absl::flat_hash_map<std::string, Move*> to_place_;
  v1::DrainResponse out_;
};

}  // namespace

absl::StatusOr<v1::DrainResponse> RehearseDrain(const v1::DrainRequest& request, Cluster& copy,
                                                absl::Time now) {
  if (request.nodes().empty() && request.devices().empty()) {
    return absl::InvalidArgumentError("the request names nothing to drain; set nodes or devices");
  }
  Drain drain(copy);
  absl::Status status;
  for (const std::string& node : request.nodes()) {
    if (status.ok()) status = drain.TakeOutNode(node);
  }
  for (const std::string& card : request.devices()) {
    if (status.ok()) status = drain.TakeOutCard(card);
  }
  if (!status.ok()) return status;
  return std::move(drain).Rehearse(now);
}

}  // namespace berth
