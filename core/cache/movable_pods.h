#ifndef BERTH_CORE_CACHE_MOVABLE_PODS_H_
#define BERTH_CORE_CACHE_MOVABLE_PODS_H_

#include <cstdint>
#include <tuple>

#include "absl/container/btree_map.h"
#include "absl/functional/function_ref.h"
#include "absl/time/time.h"

namespace berth {

struct CachedPod;

// The bound pods that allow Berth to move them. At any time few have just saved, so they are sorted
// by when in their interval they save.
class MovablePods {
 public:
  bool empty() const { return pods_.empty(); }

  // `sign` is 1 to add the pod, and -1 to remove it. A pod's new entry may be added before its old
  // one is removed.
  void Count(const CachedPod& cached, int sign);

  // Visits all that may move at this time, and a few more.
  void ForEachNearSave(absl::Time now, absl::FunctionRef<void(const CachedPod&)> visit) const;

 private:
  // The interval and the start within it, in seconds, and then the pod's arrival. The interval is
  // zero for a pod that is always visited.
  using Key = std::tuple<int64_t, int64_t, uint64_t>;

  absl::btree_map<Key, const CachedPod*> pods_;
};

}  // namespace berth

#endif  // BERTH_CORE_CACHE_MOVABLE_PODS_H_
