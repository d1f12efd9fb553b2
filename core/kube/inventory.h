#ifndef BERTH_CORE_KUBE_INVENTORY_H_
#define BERTH_CORE_KUBE_INVENTORY_H_

#include <memory>
#include <vector>

#include "core/kube/catalog.h"
#include "core/kube/faults.h"
#include "core/model/node.h"
#include "core/model/selector.h"

namespace berth {

// Fills in the devices of `node`, whose name, labels and allocatable are set: those that its
// annotations register or its capacity counts, or else plain cards, and then those of the DRA pools
// that reach it. A fault sets aside the devices of one vendor.
void ReadInventory(const Labels& annotations, const Resources& capacity,
                   std::vector<std::shared_ptr<const Pool>> pools, Catalog& catalog, Faults& faults,
                   Node& node);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_INVENTORY_H_
