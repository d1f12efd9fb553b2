#ifndef BERTH_CORE_CLUSTER_WAITING_LIST_H_
#define BERTH_CORE_CLUSTER_WAITING_LIST_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "berth/v1/state.pb.h"
#include "core/cluster/pods.h"
#include "core/ledger/ledger.h"
#include "core/ledger/trial.h"
#include "core/model/pod.h"
#include "core/placement/placer.h"

namespace berth {

// The pods whose callers want to hear when they fit.
class WaitingList {
 public:
  // All must outlive the list.
  WaitingList(const Pods& pods, Ledger& ledger, Placer& placer)
      : pods_(pods), ledger_(ledger), placer_(placer) {}

  bool empty() const { return waiters_.empty(); }
  void Clear() { waiters_.clear(); }

  void Add(std::shared_ptr<const Pod> pod, absl::flat_hash_set<std::string> except_nodes,
           absl::Time now);

  // Takes off the list, and returns in their turn, as many pods as there is room for together.
  std::vector<v1::PodRef> Announce(absl::Time now);

 private:
  struct Waiter {
    std::shared_ptr<const Pod> pod;
    absl::flat_hash_set<std::string> except_nodes;
    absl::Time until;
    uint64_t sequence = 0;
    // A caller may ask before the pod has been sent. After that, its absence means deletion.
    bool was_sent = false;
  };

  // Catches up with the pod's latest version. Returns whether it still waits.
  bool Refresh(Waiter& waiter, absl::Time now) const;
  bool TryToPlace(const Waiter& waiter, Trial& trial);

  const Pods& pods_;
  Ledger& ledger_;
  Placer& placer_;
  absl::flat_hash_map<std::string, Waiter> waiters_;
  uint64_t last_sequence_ = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_WAITING_LIST_H_
