#ifndef BERTH_CORE_QUEUE_DEFRAG_START_GOAL_H_
#define BERTH_CORE_QUEUE_DEFRAG_START_GOAL_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "berth/v1/refusal.pb.h"
#include "core/batch/cycle_context.h"
#include "core/batch/job.h"
#include "core/batch/topology.h"
#include "core/ledger/allocation.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/ledger/transaction.h"
#include "core/model/request.h"
#include "core/placement/node_filter.h"
#include "core/queue/defrag/clearing.h"
#include "core/queue/defrag/move_planner.h"
#include "core/queue/defrag/move_search.h"

namespace berth {

// The goal of starting a pending pod, or its gang, by only moving other pods.
class StartGoal final : public Goal {
 public:
  // `members` are one pod, or those of one gang, and are pending and valid. If the gang has its
  // minimum, only the first is to start. The planner must outlive the goal.
  StartGoal(std::vector<Member> members, MovePlanner& planner);

  // Why it does not start as things are. Nothing if it does.
  std::optional<v1::Refusal> FindRefusal();

  // What the engine cannot check of the pods to start. Empty if nothing.
  std::string_view Unchecked() const;

  Guess MakeGuess() override;
  std::optional<Relocation> Try(absl::Span<const AssignedPod> moved) override;

  // Where the guess got furthest without reaching the goal.
  struct Impasse {
    // The member that found no place among `nodes`, and how many members were still missing.
    std::shared_ptr<const Pod> member;
    Domain nodes;
    int32_t missing = 0;
    // The members that did, and the pods that moved for them.
    std::vector<Placement> starts;
    std::vector<AssignedPod> moved;
  };
  // For advice, after a search has failed. Nothing if every member found a place by itself.
  std::optional<Impasse> FindImpasse();

 private:
  // How each step of `ClearFor` makes sure that the pods that move have places.
  enum class Check : uint8_t {
    // It places all those so far anew, so the work grows with the square of their number.
    kAll,
    // It places only its own, as if no others had moved.
    kOwn,
    // It places only its own, and they keep those places for the later steps.
    kOwnAndKeep,
  };

  // The ways to make room for one shape on one node.
  struct Ways {
    const Request* shape = nullptr;
    Revision revision = 0;
    Clearings clearings;
    // For each set, with its followers. Zero if they may not all move.
    std::vector<size_t> moves;
  };

  const Ways& WaysOn(NodeId node, const NodeFilter& filter);
  bool NoNodeTakesTwo() const;
  std::optional<size_t> LeastMoves();
  bool HavePlaces(const std::vector<AssignedPod>& all, std::vector<AssignedPod> own, Check check,
                  Transaction& transaction);
  std::optional<NodeId> PlaceByMoving(const Member& member, const Domain& nodes, Check check,
                                      Transaction& transaction, std::vector<AssignedPod>& moved);
  std::optional<std::vector<AssignedPod>> ClearFor(const Domain& nodes, Check check);
  std::vector<Domain> ListDomains();
  // Replaces `best` if the job can start among `nodes` with fewer moves.
  void Improve(const Domain& nodes, std::optional<Relocation>& best);

  MovePlanner& planner_;
  const CycleContext& context_;
  std::vector<Job> jobs_;
  MissingMembers missing_;
  std::vector<AssignedPod> assigned_pods_;
  // By node.
  std::vector<Ways> ways_;
  // Sets whose pods have been found to have no place.
  absl::flat_hash_set<std::vector<Occupant>> dead_ends_;
  std::optional<Impasse> impasse_;
};

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_DEFRAG_START_GOAL_H_
