#ifndef BERTH_WEB_DASHBOARD_MEMBERSHIP_H_
#define BERTH_WEB_DASHBOARD_MEMBERSHIP_H_

#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "berth/v1/dashboard.pb.h"
#include "berth/v1/snapshot.pb.h"

namespace berth {

// Which nodes and pods belong together. Only a snapshot tells, so it is read apart from the rest.
struct Membership {
  using ByNode = absl::flat_hash_map<std::string, std::string>;

  // By the label's key.
  absl::btree_map<std::string, ByNode> node_labels;
  // The HyperNodes of the lowest tier.
  ByNode hyper_nodes;
  // By "namespace/name".
  absl::flat_hash_map<std::string, std::vector<v1::JobView::Member>> gangs;
  // Oldest first.
  std::vector<v1::PastEviction> evictions;
};

}  // namespace berth

#endif  // BERTH_WEB_DASHBOARD_MEMBERSHIP_H_
