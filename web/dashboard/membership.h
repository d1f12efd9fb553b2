#ifndef BERTH_WEB_DASHBOARD_MEMBERSHIP_H_
#define BERTH_WEB_DASHBOARD_MEMBERSHIP_H_

#include <string>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"

namespace berth {

// Which nodes belong together. A node may have a hundred labels, so this is read apart from the
// rest, and only for a map that is grouped.
struct Membership {
  using ByNode = absl::flat_hash_map<std::string, std::string>;

  // By the label's key.
  absl::btree_map<std::string, ByNode> node_labels;
  // The HyperNodes of the lowest tier.
  ByNode hyper_nodes;
};

}  // namespace berth

#endif  // BERTH_WEB_DASHBOARD_MEMBERSHIP_H_
