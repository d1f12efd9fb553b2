#ifndef BERTH_CORE_INSPECT_LOOKUP_H_
#define BERTH_CORE_INSPECT_LOOKUP_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "berth/v1/state.pb.h"
#include "core/cache/cluster_state.h"
#include "core/cache/pod_table.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"

namespace berth {

// Each failure is NOT_FOUND, and suggests the nearest name.

// If `ref` has no namespace and matches no pod, it means the only pod of that name.
absl::StatusOr<const CachedPod*> LookUpPod(const v1::PodRef& ref, const PodTable& pods);

// The pod of that name, or else the pods of the job of that name, with those that wait first. It is
// never empty. A job is a gang, a PodGroup or a workload, whose name may follow its kind, as in
// "pytorchjob/bert". Namespaces are as above.
absl::StatusOr<std::vector<const CachedPod*>> LookUpJob(const v1::PodRef& ref,
                                                        const ClusterState& state);

// The key of the PodGroup of that name, if there is one and it has no unfinished pod.
std::optional<std::string> LookUpEmptyGroup(const v1::PodRef& ref, const ClusterState& state);

absl::StatusOr<NodeId> LookUpNode(const std::string& name, const Ledger& ledger);

struct CardPlace {
  NodeId node = 0;
  int position = 0;
};

// INVALID_ARGUMENT if several nodes have a card of this id.
absl::StatusOr<CardPlace> LookUpCard(const std::string& id, const Ledger& ledger);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_LOOKUP_H_
