#ifndef BERTH_CORE_KUBE_NODE_READER_H_
#define BERTH_CORE_KUBE_NODE_READER_H_

#include "berth/v1/kubernetes.pb.h"
#include "core/kube/catalog.h"
#include "core/kube/faults.h"
#include "core/model/node.h"

namespace berth {

// Never fails: a node with `faults`, old or new, comes back with its `fault` set.
Node ReadNode(const v1::Node& object, Catalog& catalog, Faults& faults);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_NODE_READER_H_
