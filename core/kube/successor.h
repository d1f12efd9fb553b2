#ifndef BERTH_CORE_KUBE_SUCCESSOR_H_
#define BERTH_CORE_KUBE_SUCCESSOR_H_

#include <cstdint>

#include "berth/v1/kubernetes.pb.h"

namespace berth {

// What follows when a pod is evicted.
enum class Succession : uint8_t {
  kMadeAgain,
  // A DaemonSet's pod or a static one.
  kTiedToNode,
  kNone,
};

// A manifest that has never been to an API server has no uid, and cannot show its owner either. It
// is taken to have one.
Succession SuccessionOf(const v1::Pod& object);

// The pod as its owner would make it again: pending, new, and with the same name.
v1::Pod SuccessorOf(v1::Pod object);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_SUCCESSOR_H_
