#ifndef BERTH_CORE_KUBE_QUOTA_READER_H_
#define BERTH_CORE_KUBE_QUOTA_READER_H_

#include "berth/v1/kubernetes.pb.h"
#include "core/kube/faults.h"
#include "core/model/quota.h"
#include "core/model/settings.h"

namespace berth {

// The limits on cards that `object` sets, if any. One that is malformed is a fault, and allows
// none.
Quota ReadQuota(const v1::ResourceQuota& object, const Settings& settings, Faults& faults);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_QUOTA_READER_H_
