#ifndef BERTH_CORE_INSPECTOR_H_
#define BERTH_CORE_INSPECTOR_H_

#include <functional>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "berth/v1/config.pb.h"
#include "berth/v1/inspector.pb.h"
#include "core/engine.h"
#include "core/model/request.h"
#include "core/model/snapshot.h"

namespace berth {

struct Cluster;
class WaitReasons;

inline constexpr int kSnapshotFormatVersion = 3;

// HAMi's device configuration comes from a file of its own, so it stays unless `after` has one too.
v1::Config MergeConfig(const v1::Config& before, v1::Config after);

// Answers questions about an engine, each on a copy of its cluster, so it changes no decision.
//
// Its calls may overlap with each other and with the engine's. inspector.proto is its contract.
// Epochs are the caller's business.
class Inspector {
 public:
  // Runs `step`, which takes microseconds, while nothing else uses the engine.
  using Guard = std::function<void(absl::FunctionRef<void()> step)>;

  // `engine` must outlive the inspector. This one is for an engine that has a single user.
  // `evaluator` serves the selectors that only a question brings, on the question's thread.
  explicit Inspector(const Engine& engine, SelectorEvaluator evaluator = NoEvaluator);
  Inspector(const Engine& engine, SelectorEvaluator evaluator, Guard guard);

  v1::InventoryResponse Inventory(const v1::InventoryRequest& request);
  absl::StatusOr<v1::OverviewResponse> Overview(const v1::OverviewRequest& request, absl::Time now);
  absl::StatusOr<v1::ExplainResponse> Explain(const v1::ExplainRequest& request, absl::Time now);
  absl::StatusOr<v1::CapacityResponse> Capacity(const v1::CapacityRequest& request, absl::Time now);
  absl::StatusOr<v1::DrainResponse> Drain(const v1::DrainRequest& request, absl::Time now);
  absl::StatusOr<v1::DefragResponse> Defrag(const v1::DefragRequest& request, absl::Time now);
  absl::StatusOr<v1::PlanResponse> Plan(const v1::PlanRequest& request, absl::Time now);
  absl::StatusOr<v1::UsageResponse> Usage(const v1::UsageRequest& request, absl::Time now);
  absl::StatusOr<v1::UsageRecordsResponse> UsageRecords(const v1::UsageRecordsRequest& request,
                                                        absl::Time now);

  // What this engine has counted while it was watched. No row ever goes, and no amount falls.
  std::vector<v1::UsageRow> UsageTotals();

  // Gives `send` each part, and at least one. CANCELLED once `send` returns false.
  absl::Status Snapshot(absl::Time now, absl::FunctionRef<bool(v1::SnapshotResponse&)> send);

 private:
  template <typename Ask>
  auto OnCopy(Ask ask) const;
  template <typename Ask>
  auto OnReadyCopy(Ask ask) const;
  template <typename Request, typename Response>
  Response Rehearse(Response (*rehearse)(const Request&, Cluster&, absl::Time),
                    const Request& request, absl::Time now) const;

  const Engine& engine_;
  const SelectorEvaluator evaluator_;
  const Guard guard_;
  // From the last overview. The pointer is used only under the guard.
  std::shared_ptr<const WaitReasons> reasons_;
};

}  // namespace berth

#endif  // BERTH_CORE_INSPECTOR_H_
