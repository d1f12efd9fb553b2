#ifndef BERTH_CORE_MODEL_CONTAINER_ROLE_H_
#define BERTH_CORE_MODEL_CONTAINER_ROLE_H_

#include <cstdint>
#include <utility>

namespace berth {

enum class ContainerRole : uint8_t { kInit, kSidecar, kApp };

// Adds up a pod's containers, given in spec order, as Kubernetes does: an init container runs
// beside the sidecars before it, and the rest run together.
template <typename Amount>
struct TwoSizes {
  Amount launch;
  Amount steady;

  void Add(ContainerRole role, const Amount& amount) {
    Amount running = steady;
    running += amount;
    launch.RaiseTo(running);
    if (role != ContainerRole::kInit) steady = std::move(running);
  }
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_CONTAINER_ROLE_H_
