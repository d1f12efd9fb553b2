#ifndef BERTH_CORE_KUBE_SUCCESSOR_H_
#define BERTH_CORE_KUBE_SUCCESSOR_H_

#include <cstdint>

#include "berth/v1/kubernetes.pb.h"

namespace berth {

// Predicts the pod that replaces an evicted one.
enum class Succession : uint8_t {
  kMadeAgain,
  // A DaemonSet's pod or a static one.
  kTiedToNode,
  kNone,
};

// A manifest that was never applied has no uid and no owner reference. It is assumed to have an
// owner.
Succession SuccessionOf(const v1::Pod& object);

// The pod as its owner would make it again: pending, new, and with the same name.
v1::Pod SuccessorOf(v1::Pod object);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_SUCCESSOR_H_
