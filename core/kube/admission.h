#ifndef BERTH_CORE_KUBE_ADMISSION_H_
#define BERTH_CORE_KUBE_ADMISSION_H_

#include "berth/v1/scheduler.pb.h"
#include "core/kube/catalog.h"
#include "core/model/quota.h"

namespace berth {

// What HAMi's webhook would do with a new pod, whose namespace may still take `quota_left`.
// `request` must have a scheduler name.
v1::AdmitResponse Admit(const v1::AdmitRequest& request, const Quota& quota_left, Catalog& catalog);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_ADMISSION_H_
