#ifndef BERTH_CORE_INSPECT_QUESTIONS_H_
#define BERTH_CORE_INSPECT_QUESTIONS_H_

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "berth/v1/inspector.pb.h"
#include "berth/v1/plan.pb.h"
#include "berth/v1/state.pb.h"
#include "core/inspect/wait_reasons.h"
#include "core/queue/cluster.h"

namespace berth {

// The work behind the calls of `Inspector`. Each may change `copy` as it likes.

// Sums up the cluster. `reasons` keeps what it finds for the next call.
v1::OverviewResponse MakeOverview(const v1::OverviewRequest& request, Cluster& copy,
                                  WaitReasons& reasons, absl::Time now);

// Says where the pod or job is, or why it waits, or why it was evicted. If nobody watches, a
// pending one is explained as things would be after one cycle.
absl::StatusOr<v1::ExplainResponse> ExplainPod(const v1::PodRef& ref, Cluster& copy,
                                               absl::Time now);

// Fills `copy` with pods of the shape, through the same call that grants a real one.
absl::StatusOr<v1::CapacityResponse> MeasureCapacity(const v1::CapacityRequest& request,
                                                     Cluster& copy, absl::Time now);

// Takes the nodes and cards out of `copy`, evicts their pods, and plans the pods made in their
// place.
absl::StatusOr<v1::DrainResponse> RehearseDrain(const v1::DrainRequest& request, Cluster& copy,
                                                absl::Time now);

// Searches `copy` for the fewest moves that reach the request's goal.
absl::StatusOr<v1::DefragResponse> PlanDefrag(const v1::DefragRequest& request, Cluster& copy,
                                              absl::Time now);

// Sums up the history of `copy` over the request's period.
absl::StatusOr<v1::UsageResponse> ReportUsage(const v1::UsageRequest& request, Cluster& copy,
                                              absl::Time now);

// `problems` are those of the changes that led to `after`.
v1::Comparison Compare(const v1::Plan& before, const v1::Plan& after,
                       absl::Span<const v1::Problem> problems);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_QUESTIONS_H_
