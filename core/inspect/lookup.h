#ifndef BERTH_CORE_INSPECT_LOOKUP_H_
#define BERTH_CORE_INSPECT_LOOKUP_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "berth/v1/state.pb.h"
#include "core/cluster/cluster.h"

namespace berth {

// Each failure is NOT_FOUND, and suggests the nearest name.

// Searching the names is slow and listing the pods is not, so a live engine does them apart.
std::vector<std::shared_ptr<const Pod>> AllPods(const Cluster& cluster);
// For a `ref` that names no pod as it stands. If it has no namespace, and one pod has its name,
// that is the one meant.
absl::StatusOr<v1::PodRef> GuessPod(const v1::PodRef& ref,
                                    absl::Span<const std::shared_ptr<const Pod>> pods);

absl::StatusOr<const KnownPod*> LookUpPod(const v1::PodRef& ref, Cluster& cluster);
absl::StatusOr<NodeId> LookUpNode(const std::string& name, const Ledger& ledger);

struct CardPlace {
  NodeId node = 0;
  int position = 0;
};

// INVALID_ARGUMENT if several nodes have a card of this id.
absl::StatusOr<CardPlace> LookUpCard(const std::string& id, const Ledger& ledger);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_LOOKUP_H_
