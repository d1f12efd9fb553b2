#ifndef BERTH_CORE_CLUSTER_VETOES_H_
#define BERTH_CORE_CLUSTER_VETOES_H_

#include "absl/time/time.h"
#include "berth/v1/scheduler.pb.h"
#include "core/cluster/claims.h"
#include "core/cluster/waiters.h"
#include "core/ledger/ledger.h"

namespace berth {

// Tells the waiters of a rejected claim what their next plan must respect.
void ApplyVetoes(const v1::ReviewRequest& request, const Claim& claim, const Ledger& ledger,
                 Waiters& waiters, absl::Time now);

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_VETOES_H_
