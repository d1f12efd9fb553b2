#ifndef BERTH_CORE_KUBE_POD_POLICIES_H_
#define BERTH_CORE_KUBE_POD_POLICIES_H_

#include "core/kube/catalog.h"
#include "core/kube/faults.h"
#include "core/model/request.h"
#include "core/model/selector.h"

namespace berth {

// Sets the policies of `request`, whose sizes are set: the pod's own where it has them, and
// otherwise the configured ones.
void ReadPolicies(const Labels& annotations, Catalog& catalog, Faults& faults, Request& request);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_POD_POLICIES_H_
