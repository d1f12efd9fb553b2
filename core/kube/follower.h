#ifndef BERTH_CORE_KUBE_FOLLOWER_H_
#define BERTH_CORE_KUBE_FOLLOWER_H_

#include <optional>

#include "berth/v1/kubernetes.pb.h"
#include "core/model/pod.h"
#include "core/model/settings.h"

namespace berth {

// Predicts one of the pods with whole cards that are created once `leader` has a node. Nothing
// unless it waits, and cards are promised for such pods.
std::optional<v1::Pod> FollowerOf(const Pod& leader, const Settings& settings);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_FOLLOWER_H_
