#ifndef BERTH_WEB_DASHBOARD_QUEUE_TREE_H_
#define BERTH_WEB_DASHBOARD_QUEUE_TREE_H_

#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "berth/v1/inspector.pb.h"

namespace berth {

// Each queue's parent, as a search for a queue also finds those under it.
class QueueTree {
 public:
  // `overview` must outlive this.
  explicit QueueTree(const v1::OverviewResponse& overview) {
    for (const v1::QueueUse& queue : overview.queues()) parents_[queue.name()] = queue.parent();
  }

  void AddWithAncestors(std::string_view queue, std::vector<std::string_view>& names) const {
    while (!queue.empty()) {
      names.push_back(queue);
      const auto parent = parents_.find(queue);
      queue = parent == parents_.end() ? "" : parent->second;
    }
  }

 private:
  absl::flat_hash_map<std::string_view, std::string_view> parents_;
};

}  // namespace berth

#endif  // BERTH_WEB_DASHBOARD_QUEUE_TREE_H_
