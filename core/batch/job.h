#ifndef BERTH_CORE_BATCH_JOB_H_
#define BERTH_CORE_BATCH_JOB_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "berth/v1/refusal.pb.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/ledger/reservation.h"
#include "core/ledger/volume_ledger.h"
#include "core/model/batch.h"
#include "core/model/pod.h"

namespace berth {

// A pod that is granted or bound to a node.
struct AssignedPod {
  const Pod* pod = nullptr;
  NodeId node = 0;
};

// A gang as it stood when a cycle began.
struct Gang {
  std::string key;
  int32_t min_members = 1;
  RoleCounts min_by_role;
  std::vector<SubGroupPolicy> sub_group_policies;
  // Its PodGroup's class, or else its lowest member's priority.
  int32_t priority = 0;
  // Its PodGroup's. Members may have their own as well.
  std::optional<TopologyConstraint> topology;
  std::vector<AssignedPod> assigned_pods;
  // The uids of the pods that own its members.
  absl::flat_hash_set<std::string> owners;
  RoleCounts succeeded_by_role;
  absl::btree_map<std::string, RoleCounts> succeeded_by_sub_group;
  // If not empty, why none of its pods can be placed.
  std::string fault;
};

// A pod that is to be placed.
struct Member {
  std::shared_ptr<const Pod> pod;
  // Null, or nodes that the caller has ruled out.
  const absl::flat_hash_set<std::string>* except_nodes = nullptr;
  // Models of card whose nodes it must keep off for now.
  std::vector<const Resource*> except_models;

  bool RulesOut(const NodeInfo& info) const {
    const auto is_ruled_out = [&](const DeviceLoad& card) {
      return std::ranges::count(except_models, card.kind->model_resource.get()) > 0;
    };
    return (except_nodes != nullptr && except_nodes->contains(info.name())) ||
           (!except_models.empty() && std::ranges::any_of(info.load().devices, is_ruled_out));
  }
};

// The reservation of a starving job, which is a large one that small jobs have kept waiting. It
// lies on top of running pods, so the nodes drain for the job as those pods end.
struct Starvation {
  // The job's negated priority, then when it began to wait. The lowest chooses its nodes first.
  using Rank = std::pair<int64_t, absl::Time>;

  Reservation reservation;
  // A pod may use the reserved room if its berth.dev/max-runtime ends by this time. It is infinite
  // while the job waits for a pod that has no such limit.
  absl::Time open_until = absl::InfiniteFuture();
  Rank rank;
  // When it began, and how many of the others had begun before it.
  absl::Time since;
  size_t position = 0;
  // It has counted against the limit on reservations for jobs that would borrow.
  bool is_rationed = false;

  // The state of the cluster when its nodes were chosen.
  absl::Time planned_at;
  Revision node_revision = 0;
  // How many nodes had more free cards than the fullest of its own.
  int32_t emptier_nodes = 0;
};

// Names a line of waiting jobs that are alike. Only the first takes a turn, unless its outcome may
// not hold for the next.
using LineId = uint64_t;

// What a cycle is asked to place: the pending pods of one gang, or a lone pod.
//
// It lasts for one cycle. Between cycles a live engine stores a `QueuedJob`. Each of its turns
// places one `Unit`: the gang's minimum, or one more member.
struct Job {
  // In the order of arrival. Never empty.
  std::vector<Member> members;
  // Null for a lone pod.
  const Gang* gang = nullptr;
  // Other members, which an earlier cycle has nominated. They count towards the minimum.
  std::vector<const Placement*> nominated;
  absl::Time waiting_since = absl::InfiniteFuture();
  // Whether a refusal for lack of room must list its obstacles, which takes a scan of all nodes.
  bool explain = true;

  // Null, or from the cycle before. Its reservation must not be in the ledger.
  std::shared_ptr<const Starvation> starvation;
  // Whether to choose that reservation's nodes again, even if nothing seems to have changed.
  bool must_replan = false;
  // Whether to look for a new reservation. A search that finds none copies every node.
  bool may_reserve = true;
  // Breaks ties in the order. Among equals, the position in the cycle's list does.
  uint64_t sequence = 0;

  // For a job that stands for those behind it in a line.
  struct Line {
    LineId id = 0;
    int64_t followers = 0;
    // Why they are held, if they are.
    v1::Obstacle::Code held_for = v1::Obstacle::CODE_UNSPECIFIED;
  };
  Line line;

  const Pod& first() const { return *members.front().pod; }
  const std::string& key() const { return gang != nullptr ? gang->key : first().key; }
};

// How many more members a gang needs: in all, by role and by sub-group.
class MissingMembers {
 public:
  // Any `count` pods will do.
  explicit MissingMembers(int32_t count) : members_(count) {}
  // For a lone pod.
  MissingMembers() = default;
  // Counts the members that have succeeded, and none of the assigned ones.
  explicit MissingMembers(const Gang& gang);

  // `sign` is 1 for a member that joins, and -1 for one that leaves.
  void Count(const Pod& pod, int sign);
  // At least this many must still join.
  int32_t count() const;
  // Whether `count` would fall if the pod joined, with the rest of its sub-group.
  bool Needs(const Pod& pod) const;
  // How many members the pod's sub-group lacks. Zero if it has none.
  int32_t MissingFromSubGroupOf(const Pod& pod) const;
  bool has_sub_groups() const { return !policies_.empty(); }

  // Counts and returns the first candidates that are needed, in whole sub-groups only.
  std::vector<const Member*> TakeFrom(absl::Span<const Member* const> candidates);

 private:
  struct Policy {
    std::string name;
    int32_t size = 1;
    int32_t missing_sub_groups = 0;
    // The members of sub-groups that are not whole.
    int32_t partial = 0;
    RoleCounts members_by_sub_group;

    void Count(const std::string& sub_group, int32_t change);
  };

  int32_t MissingFromParts() const;
  // Null if the pod is in no sub-group that a policy makes.
  const Policy* PolicyOf(const Pod& pod) const;

  int32_t members_ = 1;
  RoleCounts by_role_;
  std::vector<Policy> policies_;
};

// Whether the pod requests no resources. Such a pod is placed by backfill.
bool IsEmptyRequest(const Pod& pod);

// The order in which a gang's members start: by their own priority, then by index.
bool StartsBefore(const Pod& a, const Pod& b);

// Names the pod, and its gang if it has one, for messages.
std::string NameWithGang(const Pod& pod);

// For members that must all fit: those with the fewest places go first.
void SortHardestFirst(std::vector<const Member*>& members, const VolumeLedger& volumes);

// Whether one of them may find a node only after another has found one.
bool OrderMatters(absl::Span<const Member* const> members);

// Removes the members for which `place` is true. If order matters it passes over the rest again,
// for as long as that places any.
void PlaceInPasses(std::vector<const Member*>& left, absl::FunctionRef<bool(const Member*)> place);

// Whether two members of one gang have the same shape and constraints, and mount the same claims.
bool AreAlike(const Pod& a, const Pod& b);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_JOB_H_
