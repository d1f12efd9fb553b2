#ifndef BERTH_CORE_QUEUE_QUEUED_JOB_H_
#define BERTH_CORE_QUEUE_QUEUED_JOB_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "berth/v1/refusal.pb.h"
#include "berth/v1/snapshot.pb.h"
#include "core/batch/job.h"
#include "core/ledger/ledger.h"
#include "core/ledger/reservation.h"
#include "core/model/pod.h"
#include "core/queue/job_state.h"

namespace berth {

// Node names. Null for none.
using NodeSet = std::shared_ptr<const absl::flat_hash_set<std::string>>;

// What the scheduling queue knows of one pending pod.
struct QueuedPod {
  std::shared_ptr<const Pod> pod;
  // Its place in the order of first calls to Wait, and the times of its first and its latest.
  uint64_t sequence = 0;
  absl::Time first_wait;
  absl::Time last_wait;
  // A caller may call Wait before it has sent the pod. After that, its absence means deletion.
  bool was_sent = false;

  // The nodes that its latest Wait ruled out.
  NodeSet asked_except;
  // Those, and the nodes of vetoes until `vetoes_lapse`.
  NodeSet except_nodes;
  absl::Time vetoes_lapse = absl::InfiniteFuture();
  std::string veto_reason;
  // What kept it from a victim in its last turn, if anything did.
  std::string note;
  // Whether that turn allowed other pods to be moved for it.
  bool may_defragment = false;

  // Why it waits, as its caller has been told. Null for a lone pod that only lacks room.
  std::shared_ptr<const v1::Refusal> last_status;
  absl::Time status_time = absl::InfinitePast();
  absl::Time next_reservation_search = absl::InfinitePast();
  absl::Time next_move_search = absl::InfinitePast();
  // How many more pods may move for it ahead of the others that must. Unset until the first plan.
  std::optional<int64_t> moves_left;
  // Whether no departure could help it, as of this revision of the nodes.
  bool is_unresolvable = false;
  std::optional<Revision> classified_at;

  Member AsMember() const { return {pod, except_nodes.get()}; }
};

// The nodes that a cycle has chosen for a job, and who must leave them first.
struct Nomination {
  Reservation reservation;
  // The pods may take no other nodes.
  bool is_pinned = false;
  // The keys of its pods as they were planned, if there are several. Affinity and spread hold in
  // this order, so they are checked for all the pods together, and not as each comes.
  std::vector<std::string> order;
  // The pods that must be gone first: the job's own victims, and others that are leaving.
  std::vector<std::shared_ptr<const Pod>> awaited;
  // The keys of its own victims among those.
  absl::flat_hash_set<std::string> victims;
  // For the log, if the caller accepts.
  std::vector<v1::PastEviction> evictions;
  // The count of departures and the revision of the nodes when it last looked for free room.
  std::pair<uint64_t, Revision> room_seen;
};

// Room for the replacement of a pod that Berth has moved.
struct KeptPlace {
  // Of the replacement as it is predicted, under the moved pod's key.
  Placement place;
  std::string moved_uid;
  absl::Time since;
  absl::Time until;
  // The key of the waiting pod that is taken for the replacement. Empty until one has come.
  std::string taker;
};

// Rises with each new job. A nominated job's id is also that of its proposal.
using JobId = uint64_t;

// Where a job stands in a line of jobs that are alike.
struct LinePosition {
  LineId line = 0;
  // Its order in the line.
  absl::Time created;
  uint64_t sequence = 0;
  absl::Time waiting_since;
  v1::Obstacle::Code held_for = v1::Obstacle::CODE_UNSPECIFIED;
  // When it takes a turn anyway, so that its reason gets new numbers.
  absl::Time due;
};

// Pending pods that are in one state together.
//
// A lone pod is a job. So are the waiting members of a gang. When a cycle places some of those,
// they become a job of their own, and they go back to the others if its nomination ends.
struct QueuedJob {
  JobState state = JobState::kActive;
  // When its state's timeout began to run. Infinite until then.
  absl::Time since = absl::InfiniteFuture();
  // Empty for a lone pod.
  std::string gang;
  // By key. A job that only evicts, for a stuck gang or a resize, has none.
  std::map<std::string, QueuedPod, std::less<>> pods;

  // Empty unless `HasNomination(state)`.
  Nomination nomination;
  // Null unless it is active and starving.
  std::shared_ptr<const Starvation> starvation;
  // Set only in the state `kInLine`.
  std::optional<LinePosition> position;
};

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_QUEUED_JOB_H_
