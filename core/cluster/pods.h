#ifndef BERTH_CORE_CLUSTER_PODS_H_
#define BERTH_CORE_CLUSTER_PODS_H_

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "berth/v1/kubernetes.pb.h"
#include "berth/v1/state.pb.h"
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

v1::PodRef RefTo(const Pod& pod);

// An unset uid is taken to be the same as any.
inline bool SameUid(std::string_view a, std::string_view b) {
  return a.empty() || b.empty() || a == b;
}

// Follows each pod from pending, through a grant, to bound and gone, and keeps the ledger in step.
class Pods {
 public:
  // All must outlive this.
  Pods(Catalog& catalog, const PriorityClasses& classes, Ledger& ledger, Placer& placer)
      : catalog_(catalog), classes_(classes), ledger_(ledger), placer_(placer) {}

  // In the order of arrival.
  const std::list<KnownPod>& all() const { return pods_; }
  const KnownPod* Find(std::string_view key) const;
  // Null too if the pod of that name has another uid.
  KnownPod* Find(const v1::PodRef& ref);
  v1::Grant Describe(const Hold& hold) const;

  // A failure names the pod's fault. As much as is safe has been applied all the same.
  absl::Status Set(const v1::Pod& object, uint64_t snapshot);
  void Remove(const v1::PodRef& ref);
  // Removes the pods that were not sent in `snapshot`, unless they hold a grant.
  void RemoveUnsent(uint64_t snapshot);

  // Books `pod`, which holds nothing, on the best of the nodes. Null if it fits on none. `object`
  // is the pod's message, and may be null for a pod that is known.
  KnownPod* Grant(const std::shared_ptr<const Pod>& pod, const v1::Pod* object, Placer::Among among,
                  absl::Time now);
  // Books a grant of an earlier engine as it is.
  absl::Status Restore(const v1::Grant& grant, absl::Time now);
  // These need a pod with a grant. Releasing may remove it.
  void Renew(KnownPod& known, absl::Time now) const;
  void Release(KnownPod& known);
  // The pods whose grants no bind can still follow, by name.
  std::vector<KnownPod*> ExpiredGrants(absl::Time now) const;

 private:
  const Booking& BookingOf(const Hold& hold) const {
    return ledger_.books(hold.node).bookings().at(hold.pod.get());
  }
  KnownPod& FindOrAdd(const std::shared_ptr<const Pod>& pod);
  void Erase(KnownPod& known);
  void Unbook(KnownPod& known);
  void Book(KnownPod& known, std::string_view node, Booking booking, std::optional<Lease> lease);
  void BookBound(KnownPod& known, std::string_view node);
  std::optional<v1::Pod> WithHeldRecord(const v1::Pod& object, const Pod& pod,
                                        const KnownPod& known) const;

  Catalog& catalog_;
  const PriorityClasses& classes_;
  Ledger& ledger_;
  Placer& placer_;
  std::list<KnownPod> pods_;
  absl::flat_hash_map<std::string, std::list<KnownPod>::iterator> by_key_;
  absl::flat_hash_set<KnownPod*> granted_;
  uint64_t last_grant_id_ = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_PODS_H_
