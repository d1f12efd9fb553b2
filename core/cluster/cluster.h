#ifndef BERTH_CORE_CLUSTER_CLUSTER_H_
#define BERTH_CORE_CLUSTER_CLUSTER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "berth/v1/scheduler.pb.h"
#include "berth/v1/state.pb.h"
#include "core/cluster/gone_pods.h"
#include "core/cluster/pods.h"
#include "core/cluster/stored_object.h"
#include "core/cluster/waiting_list.h"
#include "core/kube/catalog.h"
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
  Pods& pods() { return pods_; }
  const Pods& pods() const { return pods_; }
  WaitingList& waiting() { return waiting_; }

  // Reads a pod without keeping it.
  Pod Read(const v1::Pod& object);

  v1::AdmitResponse Admit(const v1::AdmitRequest& request);

  std::vector<v1::Problem> Apply(const v1::Changes& changes, absl::Time now);

  // A snapshot is applied in place, so that it needs no second copy of the cluster and grants
  // outlive it. Ending it removes what it did not mention.
  void BeginSnapshot();
  void EndSnapshot();
  bool ready() const { return ready_; }

  // Everything, in an order that rebuilds the same ledger.
  std::vector<StoredObject> StoredObjects() const;

 private:
  struct Sent {
    StoredObject stored;
    uint64_t snapshot = 0;
    // For a ResourceQuota.
    Quota limit;
  };

  absl::Status SetClass(const v1::PriorityClass& object);
  absl::Status SetNode(const v1::Node& object);
  absl::Status SetQuota(const v1::ResourceQuota& object);
  absl::Status SetPod(const v1::Pod& object);
  void RemoveQuota(std::string_view key);
  void RefreshQuota(std::string_view namespace_name);
  void RemoveClass(std::string_view name);
  void RemoveNode(std::string_view name);

  Catalog catalog_;
  PriorityClasses classes_;
  Ledger ledger_;
  Placer placer_;
  Pods pods_;
  GonePods gone_;
  WaitingList waiting_;
  absl::btree_map<std::string, Sent> sent_classes_;
  absl::btree_map<std::string, Sent> sent_nodes_;
  // By "namespace/name".
  absl::btree_map<std::string, Sent> sent_quotas_;
  uint64_t snapshot_ = 0;
  bool ready_ = false;
};

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_CLUSTER_H_
