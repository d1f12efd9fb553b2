#ifndef BERTH_CORE_CLUSTER_GONE_PODS_H_
#define BERTH_CORE_CLUSTER_GONE_PODS_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_set.h"

namespace berth {

// The uids of the latest pods to finish or be deleted. A call that timed out can land after a later
// one, and would bring such a pod back for good, in place of any new pod of its name.
class GonePods {
 public:
  // It remembers at least this many, and at most twice as many.
  static constexpr size_t kRemembered = 20'000;

  bool Contains(std::string_view uid) const { return newer_.contains(uid) || older_.contains(uid); }

  void Add(std::string_view uid) {
    if (uid.empty()) return;
    if (newer_.size() == kRemembered) older_ = std::exchange(newer_, {});
    newer_.emplace(uid);
  }

 private:
  absl::flat_hash_set<std::string> newer_;
  absl::flat_hash_set<std::string> older_;
};

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_GONE_PODS_H_
