#ifndef BERTH_CORE_KUBE_POD_SIZES_H_
#define BERTH_CORE_KUBE_POD_SIZES_H_

#include <vector>

#include "berth/v1/kubernetes.pb.h"
#include "core/kube/card_demand_reader.h"
#include "core/kube/catalog.h"
#include "core/kube/faults.h"
#include "core/model/pod.h"
#include "core/model/request.h"

namespace berth {

// More than any real pod has. A pending pod past it is refused, and a running one is still counted.
inline constexpr int kMaxContainers = 1024;
// The most cards that a pod may ask for, summed over its containers. The search recurses once for
// each.
inline constexpr int kMaxDeviceShares = 2048;

struct PodSizes {
  std::vector<Container> containers;
  // As the kubelet adds them up, with the pod's own slot.
  TwoSizes<Resources> host;
  std::vector<CardDemand> cards;
  bool init_finished = false;
  bool resize_is_deferred = false;
};

// A fault in `size_faults` means that the host sizes may be too low. One in `card_faults` does not
// affect them. What admission must change is appended to `edits`, unless it is null.
PodSizes ReadPodSizes(const v1::Pod& object, const Labels& annotations, Catalog& catalog,
                      Faults& size_faults, Faults& card_faults,
                      std::vector<LimitEdit>* edits = nullptr);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_POD_SIZES_H_
