#include "core/queue/defrag/defragmenter.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "core/ledger/footprint.h"
#include "core/ledger/transaction.h"
#include "core/policy/lookahead/learner.h"
#include "core/queue/defrag/move_planner.h"
#include "core/queue/defrag/start_goal.h"
#include "core/queue/kept_places.h"
#include "core/queue/nominations.h"
#include "core/queue/timers.h"

namespace berth {
namespace {

using Consent = MovePlanner::Consent;

// A unit of `MovePlanner::work` takes about a tenth of this, so searches leave the engine mostly
// free.
constexpr absl::Duration kPausePerWork = absl::Microseconds(200);
// Moves that should have started a job and did not, as when a replacement is bound to the old node
// by somebody else, are likely to fail again.
constexpr absl::Duration kPauseAfterMoves = absl::Hours(1);
// Counting and sorting so many nodes is one unit of work.
constexpr int kNodesPerWork = 256;
// For each card that a job needs. It keeps a large gang from moving for one small pod.
constexpr double kMostCardsMoved = 4;

class Defragmenter {
 public:
  Defragmenter(absl::Time now, Cluster& cluster, v1::WatchResponse& response)
      : now_(now), cluster_(cluster), queue_(cluster.queue), response_(response) {}

  std::optional<ScheduleResult> Run(absl::Span<const std::vector<const Pod*>> refused) && {
    std::optional<ScheduleResult> result;
    for (const std::vector<const Pod*>& pods : refused) {
      if (work_ > kMaxLiveMoveWork || has_moved_) break;
      absl::Time& next_search = queue_.pod(pods.front()->key).next_move_search;
      if (now_ < next_search) continue;
      next_search = now_ + kRescanPeriod;
      result = MoveFor(pods);
    }
    queue_.next_move_search = now_ + work_ * kPausePerWork;
    return result;
  }

  PlannedMoves Preview(const std::vector<const Pod*>& pods) && {
    if (std::optional<Moves> moves = Search(pods, Consent::kNow))
      return {std::move(moves->relocation.moved)};
    std::optional<Moves> moves = Search(pods, Consent::kLater);
    return moves ? PlannedMoves{std::move(moves->all), true} : PlannedMoves();
  }

 private:
  bool AreEnoughCardsFree(const std::vector<const Pod*>& pods, PodLister& lister) {
    const Ledger& ledger = cluster_.ledger;
    work_ += 1 + ledger.id_limit() / kNodesPerWork;
    double least = std::numeric_limits<double>::max();
    int64_t with_cards = 0;
    for (const Pod* pod : pods) {
      if (pod->request->cards.empty()) continue;
      least = std::min(least, Footprint::Estimate(*pod, ledger.kinds(), true).CountCards());
      ++with_cards;
    }
    if (with_cards == 0) return false;
    const Pod& first = *pods.front();
    const int64_t needed =
        first.batch.gang.empty() ? 1 : lister.MissingFrom(lister.GangOf(first)).count();
    double free = 0;
    for (NodeId node = 0; node < ledger.id_limit(); ++node)
      free += ledger.headroom(node).free_card_millis;
    return free / kMillisPerCard >=
           least * std::max<int64_t>(needed - (std::ssize(pods) - with_cards), 1);
  }

  bool IsOutOfProportion(const Relocation& relocation) const {
    const auto cards_in = [&](const std::vector<Placement>& places) {
      Footprint sum;
      for (const Placement& place : places)
        sum.Add(Footprint::Of(place.allocation, cluster_.ledger.info(place.node)));
      return sum.CountCards();
    };
    return cards_in(relocation.places) >
           kMostCardsMoved * std::max(cards_in(relocation.starts), 1.0);
  }

  bool StartsOnceLeaversGo(StartGoal& goal, PodLister& lister) {
    const std::vector<const CachedPod*> leavers = cluster_.pods.List([&](const CachedPod& cached) {
      return cached.bound() && lister.IsLeaving(*cached.pod) &&
             !IsStuckTerminating(*cached.pod, now_);
    });
    Transaction transaction(cluster_.ledger);
    for (const CachedPod* cached : leavers)
      transaction.Remove(cached->assigned->node, *cached->assigned->pod);
    return !leavers.empty() && !goal.FindRefusal();
  }

  // With `Consent::kLater`, `moved` and `places` have only the pods that may move now, and
  // `later` counts the rest of `all`.
  struct Moves {
    Relocation relocation;
    size_t later = 0;
    std::vector<AssignedPod> all;
  };

  std::optional<Moves> Search(const std::vector<const Pod*>& pods, Consent consent) {
    const Learner::Checkpoint prices(cluster_.placer.learner());
    Transaction own_room(cluster_.ledger);
    queue_.IgnoreOwnReservations(*pods.front(), own_room);
    MovePlanner planner(cluster_, pods.front(), now_, consent);
    if (!AreEnoughCardsFree(pods, planner.lister())) return std::nullopt;
    std::vector<Member> members;
    members.reserve(pods.size());
    for (const Pod* pod : pods) members.push_back(queue_.pod(pod->key).AsMember());
    StartGoal goal(std::move(members), planner);
    std::optional<Relocation> all = goal.MakeGuess().relocation;
    work_ += planner.work();
    if (!all || all->moved.empty() || IsOutOfProportion(*all) ||
        StartsOnceLeaversGo(goal, planner.lister()))
      return std::nullopt;
    return consent == Consent::kNow ? Moves{*std::move(all)} : KeepReady(*std::move(all), planner);
  }

  Moves KeepReady(Relocation all, MovePlanner& planner) {
    absl::flat_hash_set<std::string_view> unready_gangs;
    const auto is_ready = [&](const AssignedPod& one) {
      return one.pod->batch.disruption.MayMoveAt(now_) &&
             !unready_gangs.contains(one.pod->batch.gang);
    };
    for (const AssignedPod& one : all.moved) {
      if (!one.pod->batch.gang.empty() && !is_ready(one)) unready_gangs.insert(one.pod->batch.gang);
    }
    std::vector<AssignedPod> ready = all.moved;
    std::erase_if(ready, std::not_fn(is_ready));
    // Their places may have been in the room of pods that stay for now.
    Transaction transaction(cluster_.ledger);
    RemoveFromLedger(ready, transaction);
    transaction.Reserve(Reservation(AllocationKind::kStarving, all.starts));
    Moves moves{planner.Reschedule(std::move(ready), nullptr).value_or(Relocation())};
    moves.later = all.moved.size() - moves.relocation.moved.size();
    moves.relocation.starts = std::move(all.starts);
    moves.all = std::move(all.moved);
    return moves;
  }

  std::optional<ScheduleResult> MoveFor(const std::vector<const Pod*>& pods) {
    const Pod& first = *pods.front();
    const JobId id = *queue_.JobIdOf(first.key);
    std::optional<Moves> moves = Search(pods, Consent::kNow);
    if (!moves && queue_.job(id).starvation != nullptr) moves = Search(pods, Consent::kLater);
    if (!moves) return std::nullopt;
    Relocation& relocation = moves->relocation;
    if (moves->later == 0) {
      queue_.SetStarvation(id, nullptr, cluster_.ledger);
      queue_.pod(first.key).next_move_search = now_ + kPauseAfterMoves;
      std::vector<Victim> victims = Move(relocation, first);
      return ScheduleResult{std::move(relocation.starts), std::move(victims), {}, true};
    }

    // Plans may change before they are complete, and that must not go on for ever.
    std::optional<int64_t>& left = queue_.pod(first.key).moves_left;
    // Until a pod moves, the nodes that have drained for the job are the better bet.
    if (!left && relocation.moved.empty()) return std::nullopt;
    if (!left) left = 2 * (relocation.moved.size() + moves->later);
    if (*left <= 0) return std::nullopt;
    *left -= std::ssize(relocation.moved);
    Reserve(id, std::move(relocation.starts));
    ProposeEvictions("", Move(relocation, first), now_, cluster_, response_);
    return std::nullopt;
  }

  // Cycles leave these nodes as they are until well after the next search.
  void Reserve(JobId id, std::vector<Placement> starts) {
    auto starvation = std::make_shared<Starvation>(*queue_.job(id).starvation);
    starvation->reservation = Reservation(AllocationKind::kStarving, std::move(starts));
    starvation->open_until = now_;
    starvation->planned_at = now_ + 4 * kRescanPeriod;
    starvation->emptier_nodes = std::numeric_limits<int32_t>::max();
    queue_.SetStarvation(id, std::move(starvation), cluster_.ledger);
  }

  std::vector<Victim> Move(const Relocation& relocation, const Pod& beneficiary) {
    std::vector<Victim> victims;
    victims.reserve(relocation.moved.size());
    for (size_t i = 0; i < relocation.moved.size(); ++i) {
      const auto [pod, node] = relocation.moved[i];
      const Ledger& ledger = cluster_.ledger;
      victims.push_back(
          {.place = {node, ledger.info(node).allocations().at(pod)},
           .reason = absl::StrCat("moved for ", NameWithGang(beneficiary),
                                  ", which waits only because the free cards are scattered; ",
                                  pod->batch.disruption.is_stateless ? "this pod is movable"
                                                                     : "this pod has just saved",
                                  ", and room is kept for its replacement on node ",
                                  ledger.info(relocation.places[i].node).name()),
           .rule = v1::Eviction::RULE_DEFRAG});
      KeepPlace(relocation.moved[i], relocation.places[i], now_, cluster_);
      has_moved_ = true;
    }
    return victims;
  }

  const absl::Time now_;
  Cluster& cluster_;
  SchedulingQueue& queue_;
  v1::WatchResponse& response_;
  int64_t work_ = 0;
  bool has_moved_ = false;
};

}  // namespace

std::optional<ScheduleResult> Defragment(absl::Span<const std::vector<const Pod*>> refused,
                                         absl::Time now, Cluster& cluster,
                                         v1::WatchResponse& response) {
  if (refused.empty() || now < cluster.queue.next_move_search) return std::nullopt;
  return Defragmenter(now, cluster, response).Run(refused);
}

PlannedMoves PreviewMoves(const std::vector<const Pod*>& unit, absl::Time now, Cluster& cluster) {
  v1::WatchResponse unsent;
  return Defragmenter(now, cluster, unsent).Preview(unit);
}

}  // namespace berth
