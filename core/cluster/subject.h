#ifndef BERTH_CORE_CLUSTER_SUBJECT_H_
#define BERTH_CORE_CLUSTER_SUBJECT_H_

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "berth/v1/kubernetes.pb.h"
#include "berth/v1/state.pb.h"
#include "core/cluster/cluster.h"

namespace berth {

// The pod that a request is about.
struct Subject {
  std::shared_ptr<const Pod> pod;
  // Set if the pod already holds room.
  KnownPod* holder = nullptr;
};

// Both fail for a malformed pod, unless it holds room.
absl::StatusOr<Subject> ReadSubject(const v1::Pod& object, Cluster& cluster);
absl::StatusOr<Subject> FindSubject(const v1::PodRef& ref, Cluster& cluster);

// As in "is bound to node n1".
std::string WhereHeld(const KnownPod& holder, const Cluster& cluster);

// Fails if the pod of the subject's name holds room for something else, or on another node than
// `node`, which may be empty.
absl::Status CheckConflict(const Subject& subject, const std::string& node, const Cluster& cluster);

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_SUBJECT_H_
