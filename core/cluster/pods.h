#ifndef BERTH_CORE_CLUSTER_PODS_H_
#define BERTH_CORE_CLUSTER_PODS_H_

#include <bit>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "berth/v1/kubernetes.pb.h"
#include "berth/v1/scheduler.pb.h"
#include "berth/v1/state.pb.h"
#include "core/batch/casualties.h"
#include "core/cluster/batch_objects.h"
#include "core/cluster/finished_members.h"
#include "core/cluster/gone_pods.h"
#include "core/cluster/shape_examples.h"
#include "core/cluster/stored_object.h"
#include "core/kube/catalog.h"
#include "core/kube/priority_classes.h"
#include "core/ledger/ledger.h"
#include "core/model/pod.h"
#include "core/placement/placer.h"

namespace berth {

// The terms of a grant.
struct Lease {
  uint64_t grant_id = 0;
  absl::Time granted;
  absl::Time end;
};

// The room that a pod has in the ledger.
struct Hold {
  NodeId node = 0;
  // The version of the pod that is booked.
  std::shared_ptr<const Pod> pod;
  // Unset once the pod is bound.
  std::optional<Lease> lease;
};

struct KnownPod {
  std::shared_ptr<const Pod> pod;
  StoredObject stored;
  std::optional<Hold> hold;
  // If not empty, why the pod's allocation record cannot be trusted.
  std::string record_fault;
  // The last snapshot in or after which it was sent. Unset for a pod known only by its grant.
  std::optional<uint64_t> sent_in;

  bool bound() const { return hold && !hold->lease; }
};

// Sets the profile and placement of `out`, where `share` has them.
void DescribeCut(const DeviceKind& kind, const Share& share, auto& out) {
  if (const Profile* profile = kind.profiles.Of(share)) out.set_profile(profile->name);
  if (share.slices == 0) return;
  out.mutable_placement()->set_start(std::countr_zero(share.slices));
  out.mutable_placement()->set_size(std::popcount(share.slices));
}

v1::PodRef RefTo(const Pod& pod);

v1::Eviction DescribeEviction(const Pod& pod, v1::Eviction::Rule rule, std::string_view reason);
v1::Eviction DescribeEviction(const Victim& victim);

// Follows each pod from pending, through a grant, to bound and gone, and keeps the ledger in step.
class Pods {
 public:
  // All must outlive this.
  Pods(Catalog& catalog, const PriorityClasses& classes, const BatchObjects& objects,
       Ledger& ledger, Placer& placer)
      : catalog_(catalog), classes_(classes), objects_(objects), ledger_(ledger), placer_(placer) {}

  // In the order of arrival.
  const std::list<KnownPod>& all() const { return pods_; }
  // Those that hold no room.
  const absl::flat_hash_set<const KnownPod*>& pending() const { return pending_; }
  const KnownPod* Find(std::string_view key) const;
  // Null too if the pod of that name has another uid.
  KnownPod* Find(const v1::PodRef& ref);
  // Those that have not finished.
  const absl::flat_hash_set<KnownPod*>& MembersOf(std::string_view gang) const;
  const FinishedMembers& finished() const { return finished_; }
  ShapeExamples& examples() { return examples_; }
  const ShapeExamples& examples() const { return examples_; }
  bool IsGone(std::string_view uid) const { return gone_.Contains(uid); }
  // Counts the times that a pod has given back its room.
  uint64_t departures() const { return departures_; }
  // When the first berth.dev/max-runtime of a pod that holds room is up.
  absl::Time earliest_due() const {
    return dues_.empty() ? absl::InfiniteFuture() : *dues_.begin();
  }

  v1::Grant Describe(const Hold& hold) const {
    return Describe(AllocationOf(hold), hold.node, hold.lease);
  }
  v1::Grant Describe(const Allocation& allocation, NodeId node,
                     const std::optional<Lease>& lease) const;

  // The pods and their grants, in an order that rebuilds them.
  void AppendStored(std::vector<StoredObject>& objects) const;

  // Reads a pod without keeping it.
  Pod Read(const v1::Pod& object);

  // A failure names the pod's fault. As much as is safe has been applied all the same.
  absl::Status Set(const v1::Pod& object, uint64_t snapshot);
  void Remove(const v1::PodRef& ref);
  // Ignores later versions of a pod that has been removed, unless it has been set again.
  void Bury(const v1::PodRef& ref);
  // Call when the gang's PodGroup has changed.
  void ReadGangAgain(std::string_view gang);
  // Call when the node has joined or left the pool.
  void ReadNodeAgain(std::string_view node);
  // The names that Berth answers to. Empty where nobody has said.
  const std::vector<std::string>& scheduler_names() const { return scheduler_names_; }
  void SetSchedulerNames(std::vector<std::string> names);
  // A snapshot has the last word on which pods exist.
  void BeginSnapshot() { gone_ = {}; }
  // Removes the pods that were not sent in `snapshot`, unless they hold a grant.
  void RemoveUnsent(uint64_t snapshot);

  // Books a pod that holds nothing, and has been found to fit so. `object` is the pod's message,
  // and may be null for a pod that is known.
  KnownPod& Grant(NodeId node, Allocation allocation, const v1::Pod* object, absl::Time now);
  // Books a grant of an earlier engine as it is.
  absl::Status Restore(const v1::Grant& grant, absl::Time now);
  // These need a pod with a grant. Releasing may remove it.
  void Renew(KnownPod& known, absl::Time now) const;
  void Release(KnownPod& known);
  // The pods whose grants no bind can still follow, by name.
  std::vector<KnownPod*> ExpiredGrants(absl::Time now) const;

 private:
  const Allocation& AllocationOf(const Hold& hold) const {
    return ledger_.info(hold.node).allocations().at(hold.pod.get());
  }
  std::optional<std::string> AdmittedQueueOf(const Pod& pod, bool has_group) const;
  void ReadAgain(std::vector<KnownPod*> pods);
  KnownPod& FindOrAdd(const std::shared_ptr<const Pod>& pod);
  void SetVersion(KnownPod& known, std::shared_ptr<const Pod> pod);
  void Keep(KnownPod& known, const v1::Pod& object);
  void LeaveGang(KnownPod& known);
  void Finish(const v1::Pod& object, uint64_t snapshot);
  void Rebook(KnownPod& known, std::string_view node);
  void Erase(KnownPod& known);
  void SetHold(KnownPod& known, std::optional<Hold> hold);
  void Unbook(KnownPod& known);
  void Book(KnownPod& known, std::string_view node, Allocation allocation,
            std::optional<Lease> lease);
  void BookBound(KnownPod& known, std::string_view node);
  std::optional<v1::Pod> WithHeldRecord(const v1::Pod& object, const Pod& pod,
                                        const KnownPod& known) const;

  Catalog& catalog_;
  const PriorityClasses& classes_;
  const BatchObjects& objects_;
  Ledger& ledger_;
  Placer& placer_;
  std::vector<std::string> scheduler_names_;
  std::list<KnownPod> pods_;
  absl::flat_hash_map<std::string, std::list<KnownPod>::iterator> by_key_;
  absl::flat_hash_set<const KnownPod*> pending_;
  absl::flat_hash_set<KnownPod*> granted_;
  absl::flat_hash_map<std::string, absl::flat_hash_set<KnownPod*>> members_;
  absl::btree_multiset<absl::Time> dues_;
  FinishedMembers finished_;
  GonePods gone_;
  ShapeExamples examples_{placer_.learner()};
  uint64_t departures_ = 0;
  uint64_t last_grant_id_ = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_PODS_H_
