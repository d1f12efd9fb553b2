#include "core/inspect/defrag.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/strings/str_cat.h"
#include "core/cluster/subject.h"
#include "core/fit/card_rules.h"
#include "core/inspect/free_nodes_goal.h"
#include "core/inspect/lookup.h"
#include "core/inspect/move_search.h"
#include "core/inspect/start_goal.h"
#include "core/inspect/successor.h"
#include "core/inspect/suggestion.h"
#include "core/inspect/wait_reasons.h"
#include "core/inspect/wording.h"

namespace berth {
namespace {

v1::DefragResponse Impossible(std::string_view reason) {
  v1::DefragResponse out;
  out.set_reason(reason);
  out.set_proven(true);
  return out;
}

// As in "; 3 pods with cards may not move".
std::string MentionProtected(const Cluster& copy, Movers& movers) {
  const auto count = std::ranges::count_if(copy.pods().all(), [&](const KnownPod& known) {
    return known.bound() && !known.pod->terminating && !known.pod->request->cards.empty() &&
           !movers.MayMove({known.hold->pod.get(), known.hold->node});
  });
  if (count == 0) return "";
  return absl::StrCat(
      "; ", CountOf(count, "pod"),
      " with cards may not move, for a protection, a higher priority or the lack of an owner");
}

void DescribeRelocation(const Relocation& relocation, const Cluster& copy,
                        v1::DefragResponse& out) {
  for (size_t i = 0; i < relocation.moved.size(); ++i) {
    v1::Move& move = *out.add_moves() =
        StartMove(*copy.pods().Find(relocation.moved[i].pod->key), copy);
    const Placed& place = relocation.places[i];
    const v1::Grant grant = copy.pods().Describe(place.allocation, place.node, std::nullopt);
    move.set_outcome(v1::Move::OUTCOME_MOVES);
    move.set_to_node(grant.node());
    *move.mutable_to_devices() = grant.devices();
  }
  std::stable_sort(
      out.mutable_moves()->pointer_begin(), out.mutable_moves()->pointer_end(),
      [](const v1::Move* a, const v1::Move* b) { return a->from_node() < b->from_node(); });
  absl::btree_set<std::string_view> nodes;
  for (const NodeId node : relocation.freed) nodes.insert(copy.ledger().info(node).name());
  for (const Placed& start : relocation.starts) {
    v1::Placement& placement = *out.add_placements();
    *placement.mutable_pod() = RefTo(*start.allocation.pod);
    placement.set_node(copy.ledger().info(start.node).name());
    nodes.insert(placement.node());
  }
  for (const std::string_view node : nodes) out.add_nodes(node);
}

// `aim` is such as "start pod ml/a".
v1::DefragResponse Search(Goal& goal, std::string_view aim, const Cluster& copy, Movers& movers) {
  const FewestMoves fewest = FindFewestMoves(goal, movers);
  v1::DefragResponse out;
  out.set_found(fewest.relocation.has_value());
  out.set_proven(fewest.is_proven);
  if (!fewest.relocation) {
    out.set_reason(absl::StrCat(fewest.is_proven ? "no moves can " : "found no moves that ", aim,
                                " and leave a place for every pod moved",
                                MentionProtected(copy, movers)));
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

absl::StatusOr<v1::DefragResponse> PlanStart(const v1::PodRef& ref, const Capture& capture,
                                             Cluster& copy, absl::Time now) {
  const absl::StatusOr<const KnownPod*> known = LookUpPod(ref, copy);
  if (!known.ok()) return known.status();
  const Pod& pod = *(*known)->pod;
  if ((*known)->hold) {
    return absl::InvalidArgumentError(
        absl::StrCat("pod ", pod.key, ": ", WhereHeld(**known, copy), "; name a pending pod"));
  }
  if (!pod.fault.empty()) return absl::InvalidArgumentError(pod.fault);
  const std::string aim = "start " + NameWithGang(pod);
  if (!pod.gated_because.empty())
    return Impossible(absl::StrCat("no moves can ", aim, ": ", pod.gated_because));

  capture.BookKeptRoom(copy, &pod);
  Movers movers(copy, &pod, now);
  StartGoal goal(**known, copy.pods(), movers);
  const std::optional<v1::Refusal> refusal = goal.FindRefusal();
  if (refusal && IsBeyondMoves(*refusal)) {
    return Impossible(absl::StrCat("no moves can ", aim, ": ", refusal->reason()));
  }
  return Search(goal, aim, copy, movers);
}

absl::Status CheckModel(const std::string& model, const Cluster& copy) {
  if (model.empty()) return absl::OkStatus();
  absl::btree_set<std::string_view> models;
  for (NodeId node = 0; node < copy.ledger().id_limit(); ++node) {
    for (const Device& device : copy.ledger().info(node).node().devices) {
      if (!models.insert(device.kind->model).second) continue;
      if (SameModel(model, device.kind->model, copy.settings().vendors[device.kind->vendor].name()))
        return absl::OkStatus();
    }
  }
  return absl::NotFoundError(
      absl::StrCat("model ", model, " is unknown",
                   DidYouMean(model, std::vector(models.begin(), models.end()))));
}

}  // namespace

absl::StatusOr<v1::DefragResponse> PlanDefrag(const v1::DefragRequest& request,
                                              const Capture& capture, Cluster& copy,
                                              absl::Time now) {
  if (request.has_pod_ref()) {
    if (request.model().empty()) return PlanStart(request.pod_ref(), capture, copy, now);
    return absl::InvalidArgumentError(
        "model: is set for a pod; use the pod's own annotations instead");
  }
  if (request.free_nodes() == 0) {
    return absl::InvalidArgumentError(
        "the request has no goal; set pod_ref, or free_nodes above 0");
  }
  if (absl::Status known = CheckModel(request.model(), copy); !known.ok()) return known;
  capture.BookKeptRoom(copy, nullptr);
  Movers movers(copy, nullptr, now);
  FreeNodesGoal goal(request.free_nodes(), request.model(), movers);
  const std::string aim = absl::StrCat("leave ", CountOf(request.free_nodes(), "node"), " free");
  if (goal.candidates() < request.free_nodes()) {
    return Impossible(absl::StrCat("no moves can ", aim,
                                   ": the nodes in service whose pods may all move number ",
                                   goal.candidates(), MentionProtected(copy, movers)));
  }
  return Search(goal, aim, copy, movers);
}

}  // namespace berth
