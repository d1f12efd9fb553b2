#ifndef BERTH_CORE_KUBE_QUOTA_READER_H_
#define BERTH_CORE_KUBE_QUOTA_READER_H_

#include <string>

#include "berth/v1/kubernetes.pb.h"
#include "core/kube/faults.h"
#include "core/model/quota.h"
#include "core/model/quota_scopes.h"
#include "core/model/settings.h"

namespace berth {

// The limits on cards that `object` sets, if any. One that is malformed is a fault, and allows
// none.
ScopedQuota ReadQuota(const v1::ResourceQuota& object, const Settings& settings, Faults& faults);

QuotaScopes ReadQuotaScopes(const v1::PodSpec& spec, const std::string& priority_class);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_QUOTA_READER_H_
