#ifndef BERTH_CORE_KUBE_DENIAL_H_
#define BERTH_CORE_KUBE_DENIAL_H_

#include <string>

#include "berth/v1/kubernetes.pb.h"
#include "core/ledger/ledger.h"
#include "core/model/pod.h"
#include "core/model/settings.h"

namespace berth {

// Whether the pod asks only for whole cards, of vendors whose own device plugin could serve them.
bool MayRunOnPlainCards(const Request& request, const Settings& settings);

// Why a new pod with cards may not name its own node. Empty if it may, or names none.
std::string DenyNodeName(const v1::PodSpec& spec, const Pod& pod, const Ledger& ledger);

// Why its quotas could not pay for a new pod on any node. Empty if they might.
std::string DenyOverQuota(const Pod& pod, const Ledger& ledger, const Settings& settings);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_DENIAL_H_
