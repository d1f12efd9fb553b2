#ifndef BERTH_CORE_KUBE_PLAIN_CARDS_H_
#define BERTH_CORE_KUBE_PLAIN_CARDS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/kube/catalog.h"
#include "core/model/device.h"
#include "core/model/node.h"
#include "core/model/resources.h"

namespace berth {

// Which of a node's figures tell of one vendor's plain cards.
struct PlainSources {
  // False if HAMi has the vendor's count resource there.
  bool count_resource = true;
  // False if something else offers the node's cards, so that those beyond the allocatable are not
  // missing.
  bool missing_cards = true;
};

// The devices that the kubelet hands out itself: whole cards, and the slices and replicas of cards.
// Those that the node's capacity or labels count and its allocatable lacks are out of service.
absl::StatusOr<std::vector<Device>> ReadPlainCards(VendorId id, const Node& node,
                                                   const Resources& capacity, PlainSources sources,
                                                   Catalog& catalog);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_PLAIN_CARDS_H_
