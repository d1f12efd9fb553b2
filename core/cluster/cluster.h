#ifndef BERTH_CORE_CLUSTER_CLUSTER_H_
#define BERTH_CORE_CLUSTER_CLUSTER_H_

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "berth/v1/scheduler.pb.h"
#include "berth/v1/state.pb.h"
#include "core/batch/context.h"
#include "core/cluster/batch_objects.h"
#include "core/cluster/pods.h"
#include "core/cluster/stored_object.h"
#include "core/cluster/waiting_list.h"
#include "core/kube/catalog.h"
#include "core/kube/faults.h"
#include "core/kube/priority_classes.h"
#include "core/ledger/ledger.h"
#include "core/placement/placer.h"

namespace berth {

v1::Problem MakeProblem(std::string_view kind, std::string_view namespace_name,
                        std::string_view name, std::string_view message);

// The objects that callers have sent, and all that the engine derives from them.
class Cluster {
 public:
  explicit Cluster(Catalog catalog);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  const Settings& settings() const { return catalog_.settings; }
  Ledger& ledger() { return ledger_; }
  const Ledger& ledger() const { return ledger_; }
  Placer& placer() { return placer_; }
  const Placer& placer() const { return placer_; }
  BatchObjects& objects() { return objects_; }
  Pods& pods() { return pods_; }
  const Pods& pods() const { return pods_; }
  WaitingList& waiting() { return waiting_; }
  Context ContextFor(Roster& roster, absl::Time now) { return waiting_.ContextFor(roster, now); }

  // Reads a pod without keeping it.
  Pod Read(const v1::Pod& object) { return pods_.Read(object); }

  v1::AdmitResponse Admit(const v1::AdmitRequest& request);

  std::vector<v1::Problem> Apply(const v1::Changes& changes, absl::Time now);
  // The faults that stand in queues, groups, HyperNodes and budgets.
  std::vector<v1::Problem> BatchProblems();

  // A snapshot is applied in place, so that it needs no second copy of the cluster and grants
  // outlive it. Ending it removes what it did not mention.
  void BeginSnapshot();
  void EndSnapshot();
  bool ready() const { return ready_; }

  // Everything, in an order that rebuilds the same ledger.
  std::vector<StoredObject> StoredObjects() const;
  // The node must be present.
  v1::Node NodeObject(const std::string& name) const {
    return StoredNode(sent_[kNode].at(name).stored);
  }

 private:
  // All but pods, in the order in which they are applied.
  enum Kind : uint8_t { kClass, kNode, kQuota, kQueue, kGroup, kHyperNode, kBudget, kKinds };

  struct Sent {
    StoredObject stored;
    uint64_t snapshot = 0;
    std::string fault;
  };

  template <typename Object>
  void SetAll(Kind kind, const google::protobuf::RepeatedPtrField<Object>& objects,
              std::vector<v1::Problem>& problems);
  void Set(const std::string& name, const v1::PriorityClass& object, Faults& faults);
  void Set(const std::string& name, const v1::Node& object, Faults& faults);
  void Set(const std::string& key, const v1::ResourceQuota& object, Faults& faults);
  void Set(const std::string& key, const v1::PodGroup& object, Faults& faults);
  void Set(const std::string& key, const auto& object, Faults& faults) {
    objects_.Set(key, object, faults);
  }
  void Remove(Kind kind, const std::string& key);
  void RefreshQuota(std::string_view key);
  void ReportStrayQueues(const v1::Changes& changes, std::vector<v1::Problem>& problems);

  Catalog catalog_;
  PriorityClasses classes_;
  Ledger ledger_;
  Placer placer_;
  BatchObjects objects_;
  Pods pods_;
  WaitingList waiting_;
  // By name, or by "namespace/name".
  std::array<absl::btree_map<std::string, Sent>, kKinds> sent_;
  absl::btree_map<std::string, ScopedQuota> quotas_;
  uint64_t snapshot_ = 0;
  // The last snapshot in or after which scheduler names were sent.
  uint64_t names_sent_in_ = 0;
  bool ready_ = false;
};

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_CLUSTER_H_
