#ifndef BERTH_CORE_CLUSTER_STRAGGLERS_H_
#define BERTH_CORE_CLUSTER_STRAGGLERS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "core/cluster/batch_objects.h"
#include "core/cluster/pods.h"
#include "core/cluster/waiters.h"

namespace berth {

// The pending members of gangs that had begun to start when the watcher came. Nothing else starts
// until they wait too, or their room would go to whoever is asked about first.
class Stragglers {
 public:
  // All must outlive this.
  Stragglers(const Pods& pods, const BatchObjects& objects, Waiters& waiters)
      : pods_(pods), objects_(objects), waiters_(waiters) {}

  void SetWatched(bool watched);

  // Whether any is still awaited. They are listed at the first call, as a watcher may come before
  // the snapshot does.
  bool Any();
  // Forgets those that have come, or all once they have had their time.
  void Update(absl::Time now);

 private:
  bool IsAwaited(const std::string& key) const;

  const Pods& pods_;
  const BatchObjects& objects_;
  Waiters& waiters_;
  bool must_list_ = false;
  std::vector<std::string> keys_;
  std::optional<absl::Time> due_;
};

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_STRAGGLERS_H_
