#ifndef BERTH_CORE_KUBE_NODE_READER_H_
#define BERTH_CORE_KUBE_NODE_READER_H_

#include <memory>
#include <vector>

#include "berth/v1/kubernetes.pb.h"
#include "core/kube/catalog.h"
#include "core/kube/faults.h"
#include "core/model/node.h"

namespace berth {

// Never fails: a node with `faults`, old or new, comes back with its `fault` set.
// `pools` are those that may reach it.
Node ReadNode(const v1::Node& object, std::vector<std::shared_ptr<const Pool>> pools,
              Catalog& catalog, Faults& faults);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_NODE_READER_H_
