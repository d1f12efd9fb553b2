#ifndef BERTH_CORE_LEDGER_RESERVATION_H_
#define BERTH_CORE_LEDGER_RESERVATION_H_

#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "core/ledger/allocation.h"
#include "core/ledger/node_info.h"

namespace berth {

// A pod on a node, which may be only planned.
struct Placement {
  NodeId node = 0;
  Allocation allocation;
};

// Room that the ledger keeps for the pods of a job that has not started. Other pods cannot use it.
//
// It may lie on top of pods that are still running, so that what they free goes to nobody else. The
// job that owns it ends it: see core/queue/job_state.h.
class Reservation {
 public:
  Reservation() = default;
  Reservation(AllocationKind kind, std::vector<Placement> placements) {
    for (Placement& placement : placements) {
      placement.allocation.kind = kind;
      const std::string& key = placement.allocation.pod->key;
      by_pod_.try_emplace(key, std::move(placement));
    }
  }

  size_t size() const { return by_pod_.size(); }
  auto placements() const { return std::views::values(by_pod_); }
  // Null if it keeps nothing for the pod with this key.
  const Placement* Find(std::string_view key) const {
    const auto found = by_pod_.find(key);
    return found == by_pod_.end() ? nullptr : &found->second;
  }

  // Forgets the pod's placement, which must already be out of the ledger.
  void Erase(std::string_view key) { by_pod_.erase(key); }

 private:
  absl::btree_map<std::string, Placement> by_pod_;
};

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_RESERVATION_H_
