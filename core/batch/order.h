#ifndef BERTH_CORE_BATCH_ORDER_H_
#define BERTH_CORE_BATCH_ORDER_H_

#include "core/model/pod.h"

namespace berth {

// Whether the pod asks for nothing but its slot. Such a pod is placed by backfill.
bool IsEmptyRequest(const Pod& pod);

// The order in which pending pods are tried: backfill last, then by priority, then by age.
bool GoesBefore(const Pod& a, const Pod& b);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_ORDER_H_
