#ifndef BERTH_CORE_CACHE_POD_TABLE_H_
#define BERTH_CORE_CACHE_POD_TABLE_H_

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "berth/v1/state.pb.h"
#include "core/cache/movable_pods.h"
#include "core/ledger/node_info.h"
#include "core/model/batch.h"
#include "core/model/copy_on_write.h"
#include "core/model/pod.h"
#include "core/model/shared_map.h"
#include "core/model/snapshot.h"

namespace berth {

// The terms on which a pod has its node before it is bound, as kube-scheduler's assumed pods do.
struct GrantTerms {
  uint64_t id = 0;
  absl::Time granted;
  absl::Time end;
};

// Where a pod's allocation is in the ledger.
struct NodeAssignment {
  NodeId node = 0;
  // The version of the pod that the allocation is of.
  std::shared_ptr<const Pod> pod;
  // Unset once the pod is bound.
  std::optional<GrantTerms> grant;
};

// A pod that has not finished.
struct CachedPod {
  std::shared_ptr<const Pod> pod;
  StoredObject stored;
  // Unset while it is pending.
  std::optional<NodeAssignment> assigned;
  // If not empty, why the pod's allocation record cannot be trusted.
  std::string record_fault;
  // The last snapshot in or after which it was sent. Unset for a pod known only by its grant.
  std::optional<uint64_t> sent_in;
  // Rises with each new pod.
  uint64_t arrival = 0;
  // Lookahead has yet to learn of it, as its claims do not tell its shape yet.
  bool awaits_shape = false;

  bool bound() const { return assigned && !assigned->grant; }
};

// A gang member that has ended. It has no allocation, but if it succeeded it counts towards the
// minimum, or a gang's last pods could never be replaced.
struct FinishedPod {
  std::string uid;
  BatchSpec batch;
  bool succeeded = false;
  StoredObject stored;
  uint64_t sent_in = 0;
};

using CachedPods = absl::flat_hash_set<const CachedPod*>;

struct GangMembers {
  CachedPods unfinished;
  RoleCounts succeeded_by_role;
  // By the sub-group's policy, then its name.
  absl::btree_map<std::string, RoleCounts> succeeded_by_sub_group;
  int32_t succeeded = 0;
  int32_t failed = 0;
  // When a member last ended or was deleted.
  absl::Time last_left = absl::InfinitePast();
};

// The pods, with indexes. It only stores: pod_updates.h keeps it in step with the ledger.
//
// An entry never changes. It is replaced, and a pointer to it lasts until then.
class PodTable {
 public:
  const CachedPod* Find(std::string_view key) const;
  // Null too if the pod of that name has another uid.
  const CachedPod* Find(const v1::PodRef& ref) const;
  // Those for which `is_wanted` is true, in the order of arrival.
  std::vector<const CachedPod*> List(absl::FunctionRef<bool(const CachedPod&)> is_wanted) const;
  std::vector<const CachedPod*> List() const;

  const CachedPods& pending() const { return *pending_; }
  const CachedPods& granted() const { return *granted_; }
  const CachedPods& deferred_resizes() const { return *deferred_resizes_; }
  const MovablePods& movable() const { return *movable_; }
  const GangMembers& MembersOf(std::string_view gang) const;
  // Those that name the DRA claim with this key.
  const CachedPods& UsersOf(std::string_view claim) const;
  const SharedMap<std::string, FinishedPod>& finished() const { return finished_; }
  // When the first berth.dev/max-runtime of an assigned pod is up.
  absl::Time earliest_due() const {
    return deadlines_->empty() ? absl::InfiniteFuture() : *deadlines_->begin();
  }

  // The first of those times that has not passed.
  absl::Time NextDue(absl::Time now) const {
    const auto next = deadlines_->lower_bound(now);
    return next == deadlines_->end() ? absl::InfiniteFuture() : *next;
  }

  // Replaces any entry of the same name. It numbers an entry that has no `arrival` yet.
  const CachedPod& Put(CachedPod cached);
  void Erase(const CachedPod& cached, absl::Time now);

  void PutFinished(const std::string& key, FinishedPod finished);
  // An empty `uid` matches any.
  void EraseFinished(std::string_view key, std::string_view uid = "");

  // Starts or stops noting the gangs whose pods or PodGroup change.
  void TrackGangs(bool is_tracking);
  void NoteChange(const std::string& gang);
  bool has_changed_gangs() const { return !changed_gangs_->empty(); }
  // Those since the last call.
  absl::flat_hash_set<std::string> TakeChangedGangs() {
    return std::exchange(changed_gangs_.Edit(), {});
  }

  // The uids of the latest pods to finish or be deleted. A call that timed out can land after a
  // later one, and would otherwise bring such a pod back for good.
  bool HasTombstone(std::string_view uid) const;
  void AddTombstone(std::string_view uid);
  void ClearTombstones() { tombstones_ = {}; }

 private:
  // `sign` is 1 for an entry that is added, and -1 for one that is removed.
  void Index(const CachedPod& cached, int sign);
  void Index(const FinishedPod& finished, int sign);
  void EditGang(const std::string& gang, absl::FunctionRef<void(GangMembers&)> edit);

  SharedMap<std::string, std::shared_ptr<const CachedPod>> by_key_;
  SharedMap<std::string, FinishedPod> finished_;
  SharedMap<std::string, CopyOnWrite<GangMembers>> gangs_;
  SharedMap<std::string, CopyOnWrite<CachedPods>> claim_users_;
  CopyOnWrite<CachedPods> pending_;
  CopyOnWrite<CachedPods> granted_;
  CopyOnWrite<CachedPods> deferred_resizes_;
  CopyOnWrite<MovablePods> movable_;
  CopyOnWrite<absl::btree_multiset<absl::Time>> deadlines_;
  // The newer generation, then the older.
  std::array<SharedMap<std::string, bool>, 2> tombstones_;
  uint64_t arrivals_ = 0;
  bool is_tracking_ = false;
  CopyOnWrite<absl::flat_hash_set<std::string>> changed_gangs_;
};

v1::PodRef RefTo(const Pod& pod);

}  // namespace berth

#endif  // BERTH_CORE_CACHE_POD_TABLE_H_
