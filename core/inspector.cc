#include "core/inspector.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "berth/v1/snapshot.pb.h"
#include "berth/v1/state.pb.h"
#include "core/cache/cluster_state.h"
#include "core/cache/eviction_log.h"
#include "core/cache/learnt.h"
#include "core/cache/objects.h"
#include "core/cache/selectors.h"
#include "core/cache/usage_history.h"
#include "core/inspect/questions.h"
#include "core/inspect/redactor.h"
#include "core/inspect/wait_reasons.h"
#include "core/inventory.h"
#include "core/kube/timestamp.h"
#include "core/plan.h"
#include "core/queue/cluster.h"
#include "core/queue/queued_pods.h"

namespace berth {
namespace {

// So that an answer stays under the 4 MiB that gRPC takes by default.
constexpr int kRecordsAtATime = 3;

absl::Status AtField(std::string_view field, const absl::Status& status) {
  return absl::Status(status.code(), absl::StrCat(field, ": ", status.message()));
}

// A copy in which nobody waits and nothing is reserved. Another `config` may read the objects
// otherwise, so with one they are all parsed again.
absl::StatusOr<std::unique_ptr<Cluster>> CopyToPlan(const Cluster& cluster,
                                                    const std::optional<v1::Config>& config,
                                                    const SelectorEvaluator& evaluator,
                                                    absl::Time now) {
  if (!config) {
    auto copy = std::make_unique<Cluster>(cluster);
    SetWatched(false, *copy);
    copy->pods.ClearTombstones();
    return copy;
  }
  absl::StatusOr<ClusterState> state = ClusterState::Create(*config);
  if (!state.ok()) return state.status();
  BeginSnapshot(*state);
  Snapshot objects = ListObjects(cluster);
  while (const std::optional<v1::Changes> part = objects.NextPart())
    ApplyChanges(*part, now, *state);
  EndSnapshot(*state);
  if (absl::Status evaluated = EvaluateSelectors(evaluator, *state); !evaluated.ok())
    return evaluated;
  if (absl::Status loaded = LoadLearnt(SaveLearnt(cluster), *state); !loaded.ok()) return loaded;
  state->usage.Edit().CopyRecentUse(cluster.usage);
  return std::make_unique<Cluster>(*std::move(state));
}

}  // namespace

v1::Config MergeConfig(const v1::Config& before, v1::Config after) {
  if (before.has_hami_device_config() && !after.has_hami_device_config()) {
    *after.mutable_hami_device_config() = before.hami_device_config();
  }
  return after;
}

Inspector::Inspector(const Engine& engine, SelectorEvaluator evaluator)
    : Inspector(engine, std::move(evaluator), [](absl::FunctionRef<void()> step) { step(); }) {}

Inspector::Inspector(const Engine& engine, SelectorEvaluator evaluator, Guard guard)
    : engine_(engine),
      evaluator_(std::move(evaluator)),
      guard_(std::move(guard)),
      reasons_(std::make_shared<WaitReasons>()) {}

template <typename Ask>
auto Inspector::OnCopy(Ask ask) const {
  std::optional<Cluster> copy;
  guard_([&] { copy.emplace(engine_.cluster()); });
  copy->evaluator = evaluator_;
  return ask(*copy);
}

template <typename Ask>
auto Inspector::OnReadyCopy(Ask ask) const {
  return OnCopy([&](Cluster& copy) -> std::invoke_result_t<Ask, Cluster&> {
    if (absl::Status ready = copy.CheckReady(); !ready.ok()) return ready;
    return ask(copy);
  });
}

template <typename Request, typename Response>
Response Inspector::Rehearse(Response (*rehearse)(const Request&, Cluster&, absl::Time),
                             const Request& request, absl::Time now) const {
  return OnReadyCopy([&](Cluster& copy) {
    // No pod of a rehearsal waits for its turn. The reservations stay in the ledger, and in its
    // way.
    copy.queue = {};
    return rehearse(request, copy, now);
  });
}

v1::InventoryResponse Inspector::Inventory(const v1::InventoryRequest& request) {
  return OnCopy([&](const Cluster& copy) { return ListInventory(request, copy); });
}

absl::StatusOr<v1::OverviewResponse> Inspector::Overview(const v1::OverviewRequest& request,
                                                         absl::Time now) {
  std::optional<Cluster> copy;
  std::shared_ptr<const WaitReasons> earlier;
  guard_([&] {
    copy.emplace(engine_.cluster());
    earlier = reasons_;
  });
  auto reasons = std::make_shared<WaitReasons>(*earlier);
  v1::OverviewResponse response = MakeOverview(request, *copy, *reasons, now);
  guard_([&] { reasons_ = std::move(reasons); });
  return response;
}

absl::StatusOr<v1::ExplainResponse> Inspector::Explain(const v1::ExplainRequest& request,
                                                       absl::Time now) {
  return OnReadyCopy([&](Cluster& copy) { return ExplainPod(request.pod_ref(), copy, now); });
}

absl::StatusOr<v1::CapacityResponse> Inspector::Capacity(const v1::CapacityRequest& request,
                                                         absl::Time now) {
  return Rehearse(MeasureCapacity, request, now);
}

absl::StatusOr<v1::DrainResponse> Inspector::Drain(const v1::DrainRequest& request,
                                                   absl::Time now) {
  return Rehearse(RehearseDrain, request, now);
}

absl::StatusOr<v1::DefragResponse> Inspector::Defrag(const v1::DefragRequest& request,
                                                     absl::Time now) {
  return Rehearse(PlanDefrag, request, now);
}

absl::StatusOr<v1::PlanResponse> Inspector::Plan(const v1::PlanRequest& request, absl::Time now) {
  return OnReadyCopy([&](const Cluster& cluster) -> absl::StatusOr<v1::PlanResponse> {
    std::optional<v1::Config> config;
    if (request.has_config()) config = MergeConfig(*cluster.config, request.config());
    // Both sides of a comparison are read in the same way.
    if (!config && request.alternative().has_config()) config = *cluster.config;
    absl::StatusOr<std::unique_ptr<Cluster>> copy = CopyToPlan(cluster, config, evaluator_, now);
    if (!copy.ok()) return AtField("config", copy.status());
    v1::PlanResponse response;
    *response.mutable_plan() = MakePlan(**copy, now);
    if (!request.has_alternative()) return response;

    const v1::Alternative& alternative = request.alternative();
    if (alternative.has_config()) {
      config = MergeConfig(*(*copy)->config, alternative.config());
      copy->reset();
      copy = CopyToPlan(cluster, config, evaluator_, now);
      if (!copy.ok()) return AtField("alternative.config", copy.status());
    }
    const std::vector<v1::Problem> problems = ApplyChanges(alternative.changes(), now, **copy);
    if (absl::Status evaluated = EvaluateSelectors(evaluator_, **copy); !evaluated.ok())
      return evaluated;
    *response.mutable_comparison() = Compare(response.plan(), MakePlan(**copy, now), problems);
    return response;
  });
}

absl::StatusOr<v1::UsageResponse> Inspector::Usage(const v1::UsageRequest& request,
                                                   absl::Time now) {
  return OnReadyCopy([&](Cluster& copy) { return ReportUsage(request, copy, now); });
}

absl::StatusOr<v1::UsageRecordsResponse> Inspector::UsageRecords(
    const v1::UsageRecordsRequest& request, absl::Time now) {
  return OnReadyCopy([&](Cluster& copy) -> absl::StatusOr<v1::UsageRecordsResponse> {
    const UsageHistory& history = SettleUsage(now, copy);
    v1::UsageRecordsResponse response;
    for (const auto& [number, day] : history.days() | std::views::reverse) {
      const bool is_stored = std::ranges::count(request.stored_end_times(),
                                                absl::FromUnixMillis(day->end), ToTime) > 0;
      const int64_t age = history.today() - number;
      if (!is_stored && age >= 0 && age <= UsageHistory::kDaysKept &&
          response.records_size() < kRecordsAtATime)
        *response.add_records() = history.RecordOf(*day);
    }
    return response;
  });
}

std::vector<v1::UsageRow> Inspector::UsageTotals() {
  const auto rows = OnCopy([](const Cluster& copy) { return copy.usage->Totals().ToField(); });
  return {rows.begin(), rows.end()};
}

absl::Status Inspector::Snapshot(absl::Time now,
                                 absl::FunctionRef<bool(v1::SnapshotResponse&)> send) {
  std::optional<Cluster> copy;
  guard_([&] { copy.emplace(engine_.cluster()); });
  if (absl::Status ready = copy->CheckReady(); !ready.ok()) return ready;
  const Redactor redactor(*copy);
  v1::SnapshotResponse part;
  v1::SnapshotHeader& header = *part.mutable_header();
  header.set_format_version(kSnapshotFormatVersion);
  SetTimestamp(now, *header.mutable_time());
  *header.mutable_config() = *copy->config;
  *header.mutable_learnt() = SaveLearnt(*copy);
  for (const EvictionLog::Entry& entry : copy->evictions->entries())
    *header.add_evictions() = *entry;
  redactor.Redact(header);

  berth::Snapshot objects = ListObjects(*copy);
  // A snapshot of files must not gain a history from the moments that it took to read them.
  if (copy->queue.is_watched) SettleUsage(now, *copy);
  const SharedUsage usage = copy->usage;
  // A slow reader then keeps only these two alive.
  copy.reset();
  auto day = usage->days().begin();
  const auto next_part = [&] {
    std::optional<v1::Changes> changes = objects.NextPart();
    if (!changes && day != usage->days().end())
      *changes.emplace().add_usage_records() = usage->RecordOf(*(day++)->second);
    return changes;
  };
  for (std::optional<v1::Changes> changes = next_part().value_or(v1::Changes()); changes;
       changes = next_part()) {
    redactor.Redact(*changes);
    *part.mutable_changes() = *std::move(changes);
    if (!send(part)) return absl::CancelledError("the snapshot's reader has gone");
    part.clear_header();
  }
  return absl::OkStatus();
}

}  // namespace berth
