#ifndef BERTH_CORE_INSPECTOR_H_
#define BERTH_CORE_INSPECTOR_H_

#include <memory>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "berth/v1/inspector.pb.h"
#include "core/engine.h"
#include "core/inspect/guard.h"
#include "core/inspect/suggestion.h"

namespace berth {

class Capture;
class WaitReasons;

inline constexpr int kSnapshotFormatVersion = 1;

// HAMi's device configuration comes from a file of its own, so it stays unless `after` has one too.
v1::Config InPlaceOf(const v1::Config& before, v1::Config after);

// Answers questions about an engine, and changes none of its later decisions.
//
// It touches the engine only in short steps under its guard, so its calls may overlap with each
// other and with the engine's. inspector.proto is its contract. Epochs are the caller's business.
class Inspector {
 public:
  // `engine` must outlive the inspector. This one is for an engine that has a single user.
  explicit Inspector(Engine& engine);
  Inspector(Engine& engine, Guard guard);
  ~Inspector();

  v1::InventoryResponse Inventory(const v1::InventoryRequest& request);
  absl::StatusOr<v1::OverviewResponse> Overview(const v1::OverviewRequest& request, absl::Time now);
  absl::StatusOr<v1::ExplainResponse> Explain(const v1::ExplainRequest& request, absl::Time now);
  absl::StatusOr<v1::CapacityResponse> Capacity(const v1::CapacityRequest& request, absl::Time now);
  absl::StatusOr<v1::DrainResponse> Drain(const v1::DrainRequest& request, absl::Time now);
  absl::StatusOr<v1::DefragResponse> Defrag(const v1::DefragRequest& request, absl::Time now);
  absl::StatusOr<v1::PlanResponse> Plan(const v1::PlanRequest& request, absl::Time now);

  // Gives `send` each part, and at least one. CANCELLED once `send` returns false.
  absl::Status Snapshot(absl::Time now, absl::FunctionRef<bool(v1::SnapshotResponse&)> send);

 private:
  absl::StatusOr<Capture> TakeCapture();
  // Calls `use` with a capture, and the cluster rebuilt from it.
  template <typename Use>
  auto OnCopy(absl::Time now, Use use);
  // Nothing if the pod is unknown.
  absl::StatusOr<std::optional<v1::ExplainResponse>> TryToExplain(const v1::PodRef& ref,
                                                                  absl::Time now);
  // Nothing while the engine runs rounds of its own.
  absl::StatusOr<std::optional<v1::Plan>> PlanIfUnwatched(absl::Time now);

  Engine& engine_;
  const Guard guard_;
  // Used only under the guard.
  const std::unique_ptr<WaitReasons> reasons_;
};

}  // namespace berth

#endif  // BERTH_CORE_INSPECTOR_H_
