#include "core/inspector.h"

#include <algorithm>
#include <deque>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/cluster/cluster.h"
#include "core/cluster/plan.h"
#include "core/cluster/reports.h"
#include "core/inspect/capacity.h"
#include "core/inspect/capture.h"
#include "core/inspect/comparison.h"
#include "core/inspect/defrag.h"
#include "core/inspect/drain.h"
#include "core/inspect/eviction_log.h"
#include "core/inspect/explain.h"
#include "core/inspect/lookup.h"
#include "core/inspect/overview.h"
#include "core/inspect/redactor.h"
#include "core/inspect/wait_reasons.h"
#include "core/kube/pod_reader.h"
#include "core/kube/timestamp.h"

namespace berth {
namespace {

constexpr uint32_t kNodesListedPerStep = 32;

absl::Status AtField(std::string_view field, const absl::Status& status) {
  return absl::Status(status.code(), absl::StrCat(field, ": ", status.message()));
}

}  // namespace

v1::Config InPlaceOf(const v1::Config& before, v1::Config after) {
  if (before.has_hami_device_config() && !after.has_hami_device_config()) {
    *after.mutable_hami_device_config() = before.hami_device_config();
  }
  return after;
}

Inspector::Inspector(Engine& engine)
    : Inspector(engine, [](absl::FunctionRef<void()> step) { step(); }) {}

Inspector::Inspector(Engine& engine, Guard guard)
    : engine_(engine), guard_(std::move(guard)), reasons_(std::make_unique<WaitReasons>()) {}

Inspector::~Inspector() = default;

absl::StatusOr<Capture> Inspector::TakeCapture() {
  absl::StatusOr<Capture> capture;
  guard_([&] {
    if (absl::Status ready = engine_.CheckReady(); !ready.ok()) {
      capture = ready;
    } else {
      capture.emplace(*engine_.cluster_);
    }
  });
  return capture;
}

template <typename Use>
auto Inspector::OnCopy(absl::Time now, Use use) {
  using Result = std::invoke_result_t<Use, const Capture&, Cluster&>;
  const absl::StatusOr<Capture> capture = TakeCapture();
  if (!capture.ok()) return Result(capture.status());
  const absl::StatusOr<std::unique_ptr<Cluster>> copy = capture->Rebuild(engine_.config_, now);
  if (!copy.ok()) return Result(copy.status());
  return use(*capture, **copy);
}

absl::StatusOr<std::optional<v1::Plan>> Inspector::PlanIfUnwatched(absl::Time now) {
  bool is_needed = false;
  guard_([&] {
    Cluster& cluster = *engine_.cluster_;
    is_needed =
        cluster.ready() && !cluster.waiting().is_watched() && !cluster.pods().pending().empty();
  });
  if (!is_needed) return std::nullopt;
  absl::StatusOr<v1::PlanResponse> response = Plan({}, now);
  if (!response.ok()) return response.status();
  return std::move(*response->mutable_plan());
}

v1::InventoryResponse Inspector::Inventory(const v1::InventoryRequest& request) {
  v1::InventoryResponse page;
  page.set_ready(true);
  v1::InventoryRequest next = request;
  do {
    next.set_page_size(std::min(PageSizeOf(request) - page.nodes_size(), kNodesListedPerStep));
    v1::InventoryResponse part;
    guard_([&] { part = engine_.Inventory(next); });
    page.set_ready(page.ready() && part.ready());
    page.mutable_quotas()->MergeFrom(part.quotas());
    for (v1::NodeInventory& node : *part.mutable_nodes()) *page.add_nodes() = std::move(node);
    next.set_page_token(part.next_page_token());
  } while (!next.page_token().empty() && std::cmp_less(page.nodes_size(), PageSizeOf(request)));
  page.set_next_page_token(next.page_token());
  return page;
}

absl::StatusOr<v1::OverviewResponse> Inspector::Overview(const v1::OverviewRequest& request,
                                                         absl::Time now) {
  absl::StatusOr<std::optional<v1::Plan>> round = std::nullopt;
  if (request.run_round()) round = PlanIfUnwatched(now);
  if (!round.ok()) return round.status();
  return MakeOverview(request, {guard_, *engine_.cluster_, *engine_.evictions_, *reasons_},
                      *round ? &**round : nullptr, now);
}

absl::StatusOr<std::optional<v1::ExplainResponse>> Inspector::TryToExplain(const v1::PodRef& ref,
                                                                           absl::Time now) {
  using Result = absl::StatusOr<std::optional<v1::ExplainResponse>>;
  Result result;
  EvictionLog::Entry past;
  bool needs_round = false;
  guard_([&] {
    if (absl::Status ready = engine_.CheckReady(); !ready.ok()) {
      result = ready;
      return;
    }
    Cluster& cluster = *engine_.cluster_;
    past = engine_.evictions_->Find(PodKey(ref.namespace_(), ref.name()));
    const KnownPod* known = cluster.pods().Find(ref);
    needs_round = known != nullptr && !known->hold && !cluster.waiting().is_watched();
    if (!needs_round) result = ExplainPod(ref, cluster, past.get(), now);
  });
  if (!needs_round) return result;
  return OnCopy(now, [&](const Capture&, Cluster& copy) -> Result {
    return ExplainPodAfterRound(ref, copy, past.get(), now);
  });
}

absl::StatusOr<v1::ExplainResponse> Inspector::Explain(const v1::ExplainRequest& request,
                                                       absl::Time now) {
  absl::StatusOr<std::optional<v1::ExplainResponse>> answer = TryToExplain(request.pod_ref(), now);
  if (answer.ok() && !*answer) {
    std::vector<std::shared_ptr<const Pod>> pods;
    guard_([&] { pods = AllPods(*engine_.cluster_); });
    const absl::StatusOr<v1::PodRef> meant = GuessPod(request.pod_ref(), pods);
    if (!meant.ok()) return meant.status();
    answer = TryToExplain(*meant, now);
  }
  if (!answer.ok()) return answer.status();
  if (!*answer)
    return absl::NotFoundError(absl::StrCat("pod ", request.pod_ref().name(), " has just gone"));
  return **std::move(answer);
}

absl::StatusOr<v1::CapacityResponse> Inspector::Capacity(const v1::CapacityRequest& request,
                                                         absl::Time now) {
  return OnCopy(now, [&](const Capture& capture, Cluster& copy) {
    capture.BookKeptRoom(copy, nullptr);
    return MeasureCapacity(request, copy, now);
  });
}

absl::StatusOr<v1::DrainResponse> Inspector::Drain(const v1::DrainRequest& request,
                                                   absl::Time now) {
  return OnCopy(now, [&](const Capture& capture, Cluster& copy) {
    capture.BookKeptRoom(copy, nullptr);
    return RehearseDrain(request, copy, now);
  });
}

absl::StatusOr<v1::DefragResponse> Inspector::Defrag(const v1::DefragRequest& request,
                                                     absl::Time now) {
  return OnCopy(now, [&](const Capture& capture, Cluster& copy) {
    return PlanDefrag(request, capture, copy, now);
  });
}

absl::StatusOr<v1::PlanResponse> Inspector::Plan(const v1::PlanRequest& request, absl::Time now) {
  const absl::StatusOr<Capture> capture = TakeCapture();
  if (!capture.ok()) return capture.status();
  const v1::Config config =
      request.has_config() ? InPlaceOf(engine_.config_, request.config()) : engine_.config_;
  absl::StatusOr<std::unique_ptr<Cluster>> copy = capture->Rebuild(config, now);
  if (!copy.ok()) return AtField("config", copy.status());
  v1::PlanResponse response;
  *response.mutable_plan() = MakePlan(**copy, now);
  if (!request.has_alternative()) return response;

  const v1::Alternative& alternative = request.alternative();
  copy->reset();
  copy = capture->Rebuild(
      alternative.has_config() ? InPlaceOf(config, alternative.config()) : config, now);
  if (!copy.ok()) return AtField("alternative.config", copy.status());
  const std::vector<v1::Problem> problems = (*copy)->Apply(alternative.changes(), now);
  *response.mutable_comparison() = Compare(response.plan(), MakePlan(**copy, now), problems);
  return response;
}

absl::Status Inspector::Snapshot(absl::Time now,
                                 absl::FunctionRef<bool(v1::SnapshotResponse&)> send) {
  absl::Status ready;
  std::optional<Capture> capture;
  std::optional<Redactor> redactor;
  std::deque<EvictionLog::Entry> evictions;
  guard_([&] {
    ready = engine_.CheckReady();
    if (!ready.ok()) return;
    capture.emplace(*engine_.cluster_);
    redactor.emplace(*engine_.cluster_);
    evictions = engine_.evictions_->entries();
  });
  if (!ready.ok()) return ready;

  v1::SnapshotResponse part;
  v1::SnapshotHeader& header = *part.mutable_header();
  header.set_format_version(kSnapshotFormatVersion);
  SetTimestamp(now, *header.mutable_time());
  *header.mutable_config() = engine_.config_;
  *header.mutable_learnt() = capture->Learnt();
  for (const EvictionLog::Entry& entry : evictions) *header.add_evictions() = *entry;
  redactor->Redact(header);

  berth::Snapshot objects = capture->Objects();
  for (std::optional<v1::Changes> changes = objects.NextPart().value_or(v1::Changes()); changes;
       changes = objects.NextPart()) {
    redactor->Redact(*changes);
    *part.mutable_changes() = *std::move(changes);
    if (!send(part)) return absl::CancelledError("the snapshot's reader has gone");
    part.clear_header();
  }
  return absl::OkStatus();
}

}  // namespace berth
