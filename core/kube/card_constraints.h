#ifndef BERTH_CORE_KUBE_CARD_CONSTRAINTS_H_
#define BERTH_CORE_KUBE_CARD_CONSTRAINTS_H_

#include "core/kube/catalog.h"
#include "core/kube/faults.h"
#include "core/model/request.h"
#include "core/model/selector.h"

namespace berth {

// Sets the card filters and the sharing rule of `request`, whose card demands are set.
void ReadCardConstraints(const Labels& annotations, Catalog& catalog, Faults& faults,
                         Request& request);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_CARD_CONSTRAINTS_H_
