#ifndef BERTH_CORE_LEDGER_POD_INDEX_H_
#define BERTH_CORE_LEDGER_POD_INDEX_H_

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "core/ledger/allocation.h"
#include "core/ledger/node_info.h"
#include "core/model/constraints.h"
#include "core/model/copy_on_write.h"
#include "core/model/interned.h"
#include "core/model/pod.h"
#include "core/model/shared_map.h"

namespace berth {

// A number of pods. Reservations are counted apart, as their pods may never start.
struct PodCount {
  int32_t assigned = 0;
  int32_t reserved = 0;

  static PodCount Of(const Occupant& occupant) {
    return occupant.is_reservation() ? PodCount{0, 1} : PodCount{1, 0};
  }
  int32_t all() const { return assigned + reserved; }
  void Add(const PodCount& other, int times = 1) {
    assigned += times * other.assigned;
    reserved += times * other.reserved;
  }
};

using CountsByNode = absl::flat_hash_map<NodeId, PodCount>;

// Finds the pods that a term may select, and the terms that may select a pod, without visiting them
// all. Both may give too many, so the caller checks each.
class PodIndex {
 public:
  // `sign` is 1 for an allocation that is added, and -1 for one that is removed.
  void Count(const Allocation& allocation, NodeId node, int sign);

  // Visits groups of pods that no selector can tell apart, each with one pod as its example.
  void ForEachGroup(const PodSelector& selector,
                    absl::FunctionRef<void(const Pod&, const CountsByNode&)> visit) const;
  // Visits the constraints that have a term on `pod`, each with where its owners are.
  void ForEachWithTermOn(
      const Pod& pod,
      absl::FunctionRef<void(const PodConstraints&, const CountsByNode&)> visit) const;

 private:
  // A hash of a namespace, a label's key and its value, each of which may be left open.
  using Slot = uint64_t;
  template <typename T>
  using Postings = SharedMap<Slot, CopyOnWrite<absl::flat_hash_set<const T*>>>;

  struct GroupKey {
    const Pod* example;

    bool operator==(const GroupKey& other) const;
    template <typename H>
    friend H AbslHashValue(H state, const GroupKey& key) {
      return H::combine(std::move(state), key.example->label_hash);
    }
  };
  struct Group {
    std::shared_ptr<const Pod> example;
    CountsByNode counts;
  };
  struct Owners {
    Interned<PodConstraints> constraints;
    // Where it is listed in `constraints_by_slot_`.
    std::vector<Slot> slots;
    CountsByNode counts;
  };

  void CountInGroup(const Allocation& allocation, NodeId node, int sign);
  void CountAsOwner(const Allocation& allocation, NodeId node, int sign);
  std::vector<Slot> SlotsFor(const PodSelector& selector) const;

  SharedMap<GroupKey, CopyOnWrite<Group>> groups_;
  Postings<Pod> groups_by_slot_;
  SharedMap<const PodConstraints*, CopyOnWrite<Owners>> owners_;
  Postings<PodConstraints> constraints_by_slot_;
};

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_POD_INDEX_H_
