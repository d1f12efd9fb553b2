#include "core/engine.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "absl/base/prefetch.h"
#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "berth/v1/kubernetes.pb.h"
#include "berth/v1/refusal.pb.h"
#include "core/admit_pod.h"
#include "core/allocate_gang.h"
#include "core/allocate_pod.h"
#include "core/batch/job.h"
#include "core/cache/cluster_state.h"
#include "core/cache/describe.h"
#include "core/cache/learnt.h"
#include "core/cache/objects.h"
#include "core/cache/pod_table.h"
#include "core/cache/pod_updates.h"
#include "core/cache/selectors.h"
#include "core/cache/usage_history.h"
#include "core/inventory.h"
#include "core/kube/handshake.h"
#include "core/kube/pod_reader.h"
#include "core/kube/policy_names.h"
#include "core/ledger/ledger.h"
#include "core/ledger/reservation.h"
#include "core/model/pod.h"
#include "core/placement/placer.h"
#include "core/placement/scored_node.h"
#include "core/plan.h"
#include "core/queue/cluster.h"
#include "core/queue/gang_tracker.h"
#include "core/queue/job_state.h"
#include "core/queue/next_cycle.h"
#include "core/queue/nominations.h"
#include "core/queue/queued_pods.h"
#include "core/queue/schedule.h"
#include "core/requested_pod.h"
#include "google/protobuf/repeated_ptr_field.h"

namespace berth {
namespace {

constexpr size_t kDefaultFilterLimit = 10;

using NodeNames = google::protobuf::RepeatedPtrField<std::string>;

absl::StatusOr<RequestedPod> PodOf(const auto& request, const Engine& engine, Cluster& cluster) {
  if (absl::Status ready = engine.CheckReady(); !ready.ok()) return ready;
  if (!request.has_pod() && !request.has_pod_ref()) {
    return absl::InvalidArgumentError("the request names no pod; set pod or pod_ref");
  }
  return request.has_pod() ? ReadRequestedPod(request.pod(), cluster)
                           : FindRequestedPod(request.pod_ref(), cluster);
}

Placer::Among AmongNames(const NodeNames& names) {
  return {names.data(), static_cast<size_t>(names.size())};
}

// `scored_nodes` is best first.
void SetScore(const ScoredNode& scored, const std::vector<ScoredNode>& scored_nodes,
              v1::NodeScore& out) {
  const int64_t worst = scored_nodes.back().score;
  const int64_t range = scored_nodes.front().score - worst;
  out.set_fits(true);
  out.set_score(scored.score);
  out.set_preference(PreferenceIn(scored.score));
  out.set_normalized_score(range == 0 ? 100 : 1 + 99 * (scored.score - worst) / range);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Engine>> Engine::Create(const v1::Config& config) {
  absl::StatusOr<ClusterState> state = ClusterState::Create(config);
  if (!state.ok()) return state.status();
  return std::unique_ptr<Engine>(new Engine(std::make_unique<Cluster>(*std::move(state))));
}

Engine::Engine(std::unique_ptr<Cluster> cluster)
    : cluster_(std::move(cluster)), gangs_(std::make_unique<GangTracker>()) {}

Engine::~Engine() = default;

void Engine::BeginSnapshot() { berth::BeginSnapshot(*cluster_); }

void Engine::EndSnapshot() {
  berth::EndSnapshot(*cluster_);
  WakeAll(*cluster_);
}

std::vector<v1::Problem> Engine::Load(const v1::Changes& objects, absl::Time now) {
  BeginSnapshot();
  std::vector<v1::Problem> problems = Apply(objects, now);
  EndSnapshot();
  return problems;
}

absl::Status Engine::Resume(const v1::SnapshotHeader& header) {
  for (const v1::PastEviction& past : header.evictions()) cluster_->evictions.Edit().Add(past);
  return header.has_learnt() ? LoadLearnt(header.learnt(), *cluster_) : absl::OkStatus();
}

absl::Status Engine::CheckReady() const { return cluster_->CheckReady(); }

std::vector<v1::Problem> Engine::Apply(const v1::Changes& changes, absl::Time now) {
  cluster_->usage.Edit().Advance(now, *cluster_);
  if (!changes.queues().empty() || !changes.resource_quotas().empty())
    cluster_->queue.contention.limits_changed = true;
  WakeJobsOf(changes, *cluster_);
  const uint64_t budgets = cluster_->budgets->version();
  std::vector<v1::Problem> problems = ApplyChanges(changes, now, *cluster_);
  if (cluster_->budgets->version() != budgets) WakeAll(*cluster_);
  WakeRereadPods(*cluster_);
  for (const v1::UsageRecord& record : changes.usage_records()) {
    const absl::Status loaded = cluster_->usage.Edit().Load(record, *cluster_);
    if (loaded.ok()) continue;
    problems.push_back(MakeProblem(
        "UsageRecord", "", "",
        absl::StrCat("a record of usage is left out of the history: ", loaded.message())));
  }
  return problems;
}

absl::Status Engine::EvaluateSelectors(const SelectorEvaluator& evaluator) {
  absl::Status status = berth::EvaluateSelectors(evaluator, *cluster_);
  WakeRereadPods(*cluster_);
  return status;
}

bool Engine::HasSelectorWork() const { return !cluster_->dra.unevaluated->empty(); }

std::optional<SelectorWork> Engine::NextSelectorWork() const {
  return berth::NextSelectorWork(*cluster_);
}

void Engine::FinishSelectorWork(const SelectorWork& work, const v1::SelectorResults* results) {
  berth::FinishSelectorWork(work, results, *cluster_);
  WakeRereadPods(*cluster_);
}

absl::StatusOr<v1::FilterResponse> Engine::Filter(const v1::FilterRequest& request) {
  const absl::StatusOr<RequestedPod> requested = PodOf(request, *this, *cluster_);
  if (!requested.ok()) return requested.status();

  v1::FilterResponse response;
  response.set_backfill(IsEmptyRequest(*requested->pod));
  v1::Refusal refusal;
  const size_t limit = request.limit() == 0 ? kDefaultFilterLimit : request.limit();
  const std::vector<ScoredNode> scored_nodes =
      FindNodes(*requested, AmongNames(request.nodes()), limit, *cluster_, &refusal);
  // With thousands of nodes, loading their names first lets the cache misses overlap.
  for (const ScoredNode& scored : scored_nodes)
    absl::PrefetchToLocalCache(&cluster_->ledger.info(scored.node).name());
  response.mutable_nodes()->Reserve(scored_nodes.size());
  for (const ScoredNode& scored : scored_nodes) {
    v1::NodeScore& score = *response.add_nodes();
    score.set_node(cluster_->ledger.info(scored.node).name());
    SetScore(scored, scored_nodes, score);
  }
  if (scored_nodes.empty()) *response.mutable_refusal() = std::move(refusal);
  return response;
}

absl::StatusOr<v1::ScoreResponse> Engine::Score(const v1::ScoreRequest& request) {
  const absl::StatusOr<RequestedPod> requested = PodOf(request, *this, *cluster_);
  if (!requested.ok()) return requested.status();

  const Ledger& ledger = cluster_->ledger;
  const std::vector<ScoredNode> scored_nodes =
      FindNodes(*requested, AmongNames(request.nodes()), std::numeric_limits<size_t>::max(),
                *cluster_, nullptr);
  absl::flat_hash_map<std::string_view, const ScoredNode*> by_name(scored_nodes.size());
  for (const ScoredNode& scored : scored_nodes) by_name[ledger.info(scored.node).name()] = &scored;

  v1::ScoreResponse response;
  response.set_policy(NameOf(requested->pod->request->node_policy.kind));
  const auto add = [&](const std::string& name) {
    v1::NodeScore& score = *response.add_nodes();
    score.set_node(name);
    if (const auto found = by_name.find(name); found != by_name.end()) {
      SetScore(*found->second, scored_nodes, score);
    }
  };
  std::ranges::for_each(request.nodes(), add);
  if (!request.nodes().empty()) return response;
  for (const auto& [name, id] : ledger.ids_by_name()) {
    if (ledger.info(id).present()) add(name);
  }
  return response;
}

absl::StatusOr<v1::AllocateResponse> Engine::Allocate(const v1::AllocateRequest& request,
                                                      absl::Time now) {
  if (request.has_gang() && cluster_->ready) {
    if (request.node().empty()) return AllocateGang(request.gang(), *cluster_, now);
    return absl::InvalidArgumentError(
        "node: is set for a gang; use the pods' node selectors instead");
  }
  const absl::StatusOr<RequestedPod> requested = PodOf(request, *this, *cluster_);
  if (!requested.ok()) return requested.status();
  absl::Status same = CheckConflict(*requested, request.node(), *cluster_);
  if (!same.ok()) return same;
  return AllocatePod(*requested, request, *cluster_, now);
}

absl::StatusOr<v1::ReleaseResponse> Engine::Release(const v1::ReleaseRequest& request,
                                                    absl::Time now) {
  if (absl::Status ready = CheckReady(); !ready.ok()) return ready;
  if (request.pod_ref().name().empty()) {
    return absl::InvalidArgumentError("the request names no pod; set pod_ref.name");
  }
  v1::ReleaseResponse response;
  const CachedPod* cached = cluster_->pods.Find(request.pod_ref());
  if (cached == nullptr || !cached->assigned) return response;
  response.set_bound(cached->bound());
  if (cached->bound() ||
      (request.grant_id() != 0 && request.grant_id() != cached->assigned->grant->id))
    return response;

  Placement placement{cached->assigned->node, cluster_->AllocationOf(*cached->assigned)};
  const bool may_return = !request.failure().empty() && cached->sent_in &&
                          cluster_->ledger.info(placement.node).present();
  ReleaseGrant(*cached, *cluster_);
  if (may_return) gangs_->NoteBindFailure(std::move(placement), request.failure(), now, *cluster_);
  response.set_released(true);
  return response;
}

absl::StatusOr<v1::AdmitResponse> Engine::Admit(const v1::AdmitRequest& request, absl::Time now) {
  if (request.scheduler_names().empty()) {
    return absl::InvalidArgumentError(
        "scheduler_names: is empty; list the names that Berth answers to");
  }
  return AdmitPod(request, now, *cluster_);
}

std::vector<v1::NodeEdit> Engine::NodeEdits(const v1::Changes& changes, absl::Time now) const {
  std::vector<v1::NodeEdit> edits;
  for (const v1::Node& node : changes.nodes()) {
    if (auto edit = HandshakesFor(node, cluster_->settings(), now))
      edits.push_back(*std::move(edit));
  }
  return edits;
}

std::vector<v1::Problem> Engine::Notes(const v1::Changes& changes) const {
  return NotesOn(changes, *cluster_);
}

absl::StatusOr<v1::WaitResponse> Engine::Wait(const v1::WaitRequest& request, absl::Time now) {
  const absl::StatusOr<RequestedPod> requested = PodOf(request, *this, *cluster_);
  if (!requested.ok()) return requested.status();
  AddWait(requested->pod, {request.except_nodes().begin(), request.except_nodes().end()}, now,
          *cluster_);
  RepeatNomination(requested->pod->key, now, *cluster_);
  return v1::WaitResponse();
}

bool Engine::AwaitsChanges() const {
  return cluster_->queue.Count(IsQueued) > 0 || !cluster_->pods.deferred_resizes().empty() ||
         gangs_->has_waiting_groups() || cluster_->pods.has_changed_gangs() ||
         (!cluster_->queue_specs->empty() && NextAnnouncement() == absl::InfiniteFuture());
}

absl::Time Engine::NextAnnouncement() const {
  return cluster_->ready ? NextCycleTime(*cluster_, *gangs_) : absl::InfiniteFuture();
}

void Engine::SetWatched(bool watched) {
  if (watched != cluster_->queue.is_watched) *gangs_ = {};
  cluster_->usage.Edit().SetWatched(watched, *cluster_);
  berth::SetWatched(watched, *cluster_);
}

void Engine::KeepWaitsForEver() { cluster_->queue.waits_lapse = false; }

v1::WatchResponse Engine::Announce(absl::Time now) {
  cluster_->usage.Edit().Advance(now, *cluster_);
  return cluster_->ready ? ScheduleQueue(now, *cluster_, *gangs_) : v1::WatchResponse();
}

absl::StatusOr<v1::ReviewResponse> Engine::Review(const v1::ReviewRequest& request,
                                                  absl::Time now) {
  if (absl::Status ready = CheckReady(); !ready.ok()) return ready;
  cluster_->usage.Edit().Advance(now, *cluster_);
  v1::ReviewResponse response;
  response.set_accepted(berth::Review(request, now, *cluster_));
  return response;
}

std::vector<v1::PodRef> Engine::ExpireGrants(absl::Time now) {
  // The host calls this often, so the history moves on in a quiet cluster too.
  cluster_->usage.Edit().Advance(now, *cluster_);
  if (!cluster_->ready) return {};
  absl::btree_map<std::string, const CachedPod*> expired;
  for (const CachedPod* cached : cluster_->pods.granted()) {
    if (cached->assigned->grant->end + cluster_->settings().bind_grace < now)
      expired[cached->pod->key] = cached;
  }
  std::vector<v1::PodRef> freed;
  for (const auto& [key, cached] : expired) {
    freed.push_back(RefTo(*cached->pod));
    ReleaseGrant(*cached, *cluster_);
  }
  return freed;
}

absl::StatusOr<v1::Plan> Engine::Plan(absl::Time now) {
  if (absl::Status ready = CheckReady(); !ready.ok()) return ready;
  return MakePlan(*cluster_, now);
}

v1::InventoryResponse Engine::Inventory(const v1::InventoryRequest& request) const {
  return ListInventory(request, *cluster_);
}

absl::StatusOr<Snapshot> Engine::TakeSnapshot() const {
  if (absl::Status ready = CheckReady(); !ready.ok()) return ready;
  return ListObjects(*cluster_);
}

absl::Status Engine::CheckInvariants() const {
  absl::Status status = cluster_->queue.CheckInvariants(cluster_->ledger);
  status.Update(cluster_->usage->CheckInvariants(*cluster_));
  return status;
}

}  // namespace berth
