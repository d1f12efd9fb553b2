#include "core/inspector.h"

#include <algorithm>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/cluster/cluster.h"
#include "core/cluster/plan.h"
#include "core/cluster/reports.h"
#include "core/inspect/capture.h"
#include "core/inspect/comparison.h"
#include "core/inspect/eviction_log.h"
#include "core/inspect/overview.h"
#include "core/inspect/redactor.h"
#include "core/inspect/wait_reasons.h"
#include "core/kube/timestamp.h"

namespace berth {
namespace {

constexpr uint32_t kNodesListedPerStep = 32;

absl::Status AtField(std::string_view field, const absl::Status& status) {
  return absl::Status(status.code(), absl::StrCat(field, ": ", status.message()));
}

}  // namespace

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

absl::StatusOr<v1::PlanResponse> Inspector::Plan(const v1::PlanRequest& request, absl::Time now) {
  const absl::StatusOr<Capture> capture = TakeCapture();
  if (!capture.ok()) return capture.status();
  const v1::Config& config = request.has_config() ? request.config() : engine_.config_;
  absl::StatusOr<std::unique_ptr<Cluster>> copy = capture->Rebuild(config, now);
  if (!copy.ok()) return AtField("config", copy.status());
  v1::PlanResponse response;
  *response.mutable_plan() = MakePlan(**copy, now);
  if (!request.has_alternative()) return response;

  const v1::Alternative& alternative = request.alternative();
  copy->reset();
  copy = capture->Rebuild(alternative.has_config() ? alternative.config() : config, now);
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
