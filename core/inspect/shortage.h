#ifndef BERTH_CORE_INSPECT_SHORTAGE_H_
#define BERTH_CORE_INSPECT_SHORTAGE_H_

#include "absl/types/span.h"
#include "berth/v1/inspector.pb.h"
#include "berth/v1/refusal.pb.h"
#include "core/batch/job.h"
#include "core/ledger/ledger.h"
#include "core/model/pod.h"
#include "core/model/settings.h"

namespace berth {

// Tries a pod that holds nothing on every node, and changes nothing. Sets `fitting_nodes`, and if
// that is 0, `near_misses` and `remedies`. Returns why the other nodes refuse it. The room that is
// kept for the pod itself is not in its way.
v1::Refusal ExplainShortage(const Pod& pod, absl::Span<const Placed* const> own_room,
                            const Ledger& ledger, const Settings& settings,
                            v1::ExplainResponse& out);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_SHORTAGE_H_
