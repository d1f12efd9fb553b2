#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "berth/v1/refusal.pb.h"
#include "berth/v1/scheduler.pb.h"
#include "core/batch/job.h"
#include "core/cache/cluster_state.h"
#include "core/cache/describe.h"
#include "core/cache/pod_table.h"
#include "core/fit/card_rules.h"
#include "core/inspect/blocking_pods.h"
#include "core/inspect/free_nodes_goal.h"
#include "core/inspect/lookup.h"
#include "core/inspect/questions.h"
#include "core/inspect/wording.h"
#include "core/ledger/allocation.h"
#include "core/ledger/node_info.h"
#include "core/ledger/reservation.h"
#include "core/ledger/transaction.h"
#include "core/model/device.h"
#include "core/model/model_name.h"
#include "core/model/pod.h"
#include "core/model/suggestion.h"
#include "core/queue/defrag/clearing.h"
#include "core/queue/defrag/move_planner.h"
#include "core/queue/defrag/move_search.h"
#include "core/queue/defrag/start_goal.h"

namespace berth {
namespace {

v1::DefragResponse Impossible(std::string_view reason) {
  v1::DefragResponse out;
  out.set_reason(reason);
  out.set_proven(true);
  return out;
}

// No move frees the devices of a claim that has no pod.
std::string MentionClaims(const Pod& pod, const ClusterState& copy) {
  if (pod.claims.empty()) return "";
  const NodeFilter filter(copy.settings(), copy.ledger, pod);
  for (NodeId node = 0; node < copy.ledger.id_limit(); ++node) {
    const auto claims = FindClaimsToDelete(filter, copy.ledger.info(node), copy.ledger);
    if (!claims.empty()) return "; to give it room, " + AdviseDeleting(claims);
  }
  return "";
}

void DescribeRelocation(const Relocation& relocation, const ClusterState& copy,
                        v1::DefragResponse& out) {
  for (size_t i = 0; i < relocation.moved.size(); ++i) {
    v1::Move& move = *out.add_moves() =
        StartMove(*copy.pods.Find(relocation.moved[i].pod->key), copy);
    const Placement& place = relocation.places[i];
    const v1::Grant grant = DescribeGrant(place.allocation, place.node, std::nullopt, copy);
    move.set_outcome(v1::Move::OUTCOME_MOVES);
    move.set_to_node(grant.node());
    *move.mutable_to_devices() = grant.devices();
  }
  std::stable_sort(
      out.mutable_moves()->pointer_begin(), out.mutable_moves()->pointer_end(),
      [](const v1::Move* a, const v1::Move* b) { return a->from_node() < b->from_node(); });
  absl::btree_set<std::string_view> nodes;
  for (const NodeId node : relocation.freed) nodes.insert(copy.ledger.info(node).name());
  for (const Placement& start : relocation.starts) {
    v1::Placement& placement = *out.add_placements();
    *placement.mutable_pod() = RefTo(*start.allocation.pod);
    placement.set_node(copy.ledger.info(start.node).name());
    nodes.insert(placement.node());
  }
  for (const std::string_view node : nodes) out.add_nodes(node);
}

// `aim` is such as "start pod ml/a".
v1::DefragResponse Search(Goal& goal, std::string_view aim, const ClusterState& copy,
                          MovePlanner& planner) {
  const FewestMoves fewest = FindFewestMoves(goal, planner);
  v1::DefragResponse out;
  out.set_found(fewest.relocation.has_value());
  out.set_proven(fewest.is_proven);
  if (!fewest.relocation) {
    out.set_reason(absl::StrCat(fewest.is_proven ? "no moves can " : "found no moves that ", aim,
                                " and leave a place for every pod moved"));
    return out;
  }
  DescribeRelocation(*fewest.relocation, copy, out);
  out.set_reason(out.moves().empty()
                     ? absl::StrCat("no pod need move to ", aim)
                     : absl::StrCat(CountOf(out.moves_size(), "move"), " would ", aim,
                                    fewest.is_proven
                                        ? ", and no fewer would"
                                        : "; the search was too large to rule out fewer"));
  return out;
}

bool IsBeyondMoves(const v1::Refusal& refusal) {
  using v1::Obstacle;
  const Obstacle::Code first = WaitReason::Of(refusal).code;
  if (refusal.held() || first == Obstacle::CODE_GANG_NEVER_FITS) return true;
  // A gang's other obstacles are those of one attempt only. A pod that moves keeps its quota.
  return first != Obstacle::CODE_GANG_SHORT &&
         std::ranges::none_of(refusal.obstacles(), [](const Obstacle& obstacle) {
           return obstacle.departures_help() && obstacle.code() != Obstacle::CODE_QUOTA_SHORT;
         });
}

// `first`, and then the rest of its gang in the order of arrival.
std::vector<Member> ListPendingMembers(const CachedPod& first, const PodTable& pods) {
  std::vector<const CachedPod*> others;
  for (const CachedPod* other : pods.MembersOf(first.pod->batch.gang).unfinished) {
    if (other != &first && !other->assigned && other->pod->IsSchedulable()) others.push_back(other);
  }
  std::ranges::sort(others, {}, &CachedPod::arrival);
  std::vector<Member> members = {{first.pod}};
  for (const CachedPod* other : others) members.push_back({other->pod});
  return members;
}

absl::StatusOr<v1::DefragResponse> PlanStart(const v1::PodRef& ref, Cluster& copy, absl::Time now) {
  const absl::StatusOr<std::vector<const CachedPod*>> found = LookUpJob(ref, copy);
  if (!found.ok()) return found.status();
  const CachedPod& cached = *found->front();
  const Pod& pod = *cached.pod;
  if (cached.assigned) {
    return absl::InvalidArgumentError(absl::StrCat(
        "pod ", pod.key, ": ", DescribeAssignment(cached, copy.ledger), "; name a pending pod"));
  }
  if (!pod.fault.empty()) return absl::InvalidArgumentError(pod.fault);
  const std::string aim = "start " + NameWithGang(pod);
  if (!pod.gated_because.empty())
    return Impossible(absl::StrCat("no moves can ", aim, ": ", pod.gated_because));

  Transaction own_room(copy.ledger);
  for (NodeId node = 0; node < copy.ledger.id_limit(); ++node) {
    own_room.Unreserve(node, [&](const Occupant& other) {
      return other.pod->key == pod.key ||
             (!pod.batch.gang.empty() && other.pod->batch.gang == pod.batch.gang);
    });
  }
  MovePlanner planner(copy, &pod, now);
  StartGoal goal(ListPendingMembers(cached, copy.pods), planner);
  const std::optional<v1::Refusal> refusal = goal.FindRefusal();
  if (refusal && IsBeyondMoves(*refusal)) {
    return Impossible(absl::StrCat("no moves can ", aim, ": ", refusal->reason()));
  }
  v1::DefragResponse out = Search(goal, aim, copy, planner);
  out.set_unchecked(goal.Unchecked());
  if (out.found()) return out;
  out.mutable_reason()->append(MentionClaims(pod, copy));
  if (const auto impasse = goal.FindImpasse()) AddBlockingPods(*impasse, planner, out);
  return out;
}

absl::Status CheckModel(const std::string& model, const ClusterState& copy) {
  if (model.empty()) return absl::OkStatus();
  absl::btree_set<std::string_view> models;
  for (NodeId node = 0; node < copy.ledger.id_limit(); ++node) {
    for (const Device& device : copy.ledger.info(node).node().devices) {
      if (!models.insert(device.kind->model).second) continue;
      if (NamesModel(model, device.kind->model,
                     copy.settings().vendors[device.kind->vendor].name()))
        return absl::OkStatus();
    }
  }
  return absl::NotFoundError(
      absl::StrCat("model ", model, " is unknown",
                   DidYouMean(model, std::vector(models.begin(), models.end()))));
}

absl::Status CheckLabel(const std::string& label, const Ledger& ledger) {
  if (label.empty()) return absl::OkStatus();
  absl::btree_set<std::string_view> keys;
  for (NodeId node = 0; node < ledger.id_limit(); ++node) {
    for (const auto& [key, value] : ledger.info(node).node().labels) {
      if (key == label) return absl::OkStatus();
      keys.insert(key);
    }
  }
  if (absl::StrContains(label, '='))
    return absl::InvalidArgumentError("within: has a value; give only the label's key");
  return absl::NotFoundError(absl::StrCat(
      "no node has the label ", label, DidYouMean(label, std::vector(keys.begin(), keys.end()))));
}

absl::StatusOr<v1::DefragResponse> PlanFreeNodes(const v1::DefragRequest& request, Cluster& copy,
                                                 absl::Time now) {
  const std::string& label = request.within();
  if (absl::Status known = CheckModel(request.model(), copy); !known.ok()) return known;
  if (absl::Status known = CheckLabel(label, copy.ledger); !known.ok()) return known;
  MovePlanner planner(copy, nullptr, now);
  FreeNodesGoal goal(request.free_nodes(), request.model(), label, planner);
  const std::string aim = absl::StrCat("leave ", CountOf(request.free_nodes(), "node"), " free",
                                       label.empty() ? "" : " within one value of ", label);
  v1::DefragResponse out =
      goal.candidates() >= request.free_nodes()
          ? Search(goal, aim, copy, planner)
          : Impossible(absl::StrCat("no moves can ", aim,
                                    ": the nodes in service whose pods may all move number ",
                                    label.empty() ? "" : "at most ", goal.candidates()));
  if (!out.found()) {
    const FreeNodesGoal::Nearest nearest = goal.FindNearest();
    AddBlockingPods(nearest.nodes, nearest.occupants, planner, out);
  } else if (!label.empty()) {
    out.set_domain(
        *copy.ledger.info(*copy.ledger.FindPresent(out.nodes(0))).node().labels.Find(label));
  }
  return out;
}

}  // namespace

absl::StatusOr<v1::DefragResponse> PlanDefrag(const v1::DefragRequest& request, Cluster& copy,
                                              absl::Time now) {
  if (request.free_nodes() > 0) return PlanFreeNodes(request, copy, now);
  if (!request.has_pod_ref()) {
    return absl::InvalidArgumentError(
        "the request has no goal; set pod_ref, or free_nodes above 0");
  }
  if (!request.model().empty() || !request.within().empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat(request.model().empty() ? "within" : "model",
                     ": is set for a pod; use the pod's own annotations instead"));
  }
  return PlanStart(request.pod_ref(), copy, now);
}

}  // namespace berth
