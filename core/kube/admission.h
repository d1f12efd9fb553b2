#ifndef BERTH_CORE_KUBE_ADMISSION_H_
#define BERTH_CORE_KUBE_ADMISSION_H_

#include <memory>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "berth/v1/scheduler.pb.h"
#include "core/kube/catalog.h"
#include "core/ledger/ledger.h"
#include "core/model/pod.h"
#include "core/model/pool.h"

namespace berth {

// The DRA pools that may reach the node of this name.
using FindPools = absl::FunctionRef<std::vector<std::shared_ptr<const Pool>>(std::string_view)>;

// Whether a pod that names none of Berth's scheduler names may be given one.
bool MayTakeOver(const v1::AdmitRequest& request, const v1::PodSpec& spec);

// Whether only nodes outside the pool have the slices, replicas or DRA devices that it asks for.
bool IsForOtherNodes(const Pod& pod, const Ledger& ledger, FindPools pools_near);

// What the webhook does with a new pod. `request` must have a scheduler name, and `pod` be read
// from it. Quotas are checked only if `is_whole` says that `ledger` has a complete snapshot.
v1::AdmitResponse Admit(const v1::AdmitRequest& request, const Pod& pod, const Ledger& ledger,
                        FindPools pools_near, bool is_whole, Catalog& catalog);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_ADMISSION_H_
