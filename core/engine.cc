#include "core/engine.h"

#include <algorithm>
#include <limits>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/batch/order.h"
#include "core/cluster/cluster.h"
#include "core/cluster/gang_grant.h"
#include "core/cluster/lone_pod.h"
#include "core/cluster/plan.h"
#include "core/cluster/reports.h"
#include "core/cluster/subject.h"
#include "core/inspect/eviction_log.h"
#include "core/inspect/learnt.h"
#include "core/kube/handshake.h"
#include "core/kube/pod_reader.h"
#include "core/kube/policy_names.h"

namespace berth {
namespace {

constexpr size_t kDefaultFilterLimit = 10;

using NodeNames = google::protobuf::RepeatedPtrField<std::string>;

absl::StatusOr<Subject> SubjectOf(const auto& request, const Engine& engine, Cluster& cluster) {
  if (absl::Status ready = engine.CheckReady(); !ready.ok()) return ready;
  if (!request.has_pod() && !request.has_pod_ref()) {
    return absl::InvalidArgumentError("the request names no pod; set pod or pod_ref");
  }
  return request.has_pod() ? ReadSubject(request.pod(), cluster)
                           : FindSubject(request.pod_ref(), cluster);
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
  out.set_normalized_score(range == 0 ? 100 : 1 + 99 * (scored.score - worst) / range);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Engine>> Engine::Create(const v1::Config& config) {
  absl::StatusOr<Catalog> catalog = Catalog::FromConfig(config);
  if (!catalog.ok()) return catalog.status();
  return std::unique_ptr<Engine>(
      new Engine(config, std::make_unique<Cluster>(*std::move(catalog))));
}

Engine::Engine(v1::Config config, std::unique_ptr<Cluster> cluster)
    : config_(std::move(config)),
      cluster_(std::move(cluster)),
      evictions_(std::make_unique<EvictionLog>()) {}

Engine::~Engine() = default;

void Engine::BeginSnapshot() { cluster_->BeginSnapshot(); }

void Engine::EndSnapshot() { cluster_->EndSnapshot(); }

std::vector<v1::Problem> Engine::Load(const v1::Changes& objects, absl::Time now) {
  BeginSnapshot();
  std::vector<v1::Problem> problems = Apply(objects, now);
  EndSnapshot();
  return problems;
}

absl::Status Engine::Resume(const v1::SnapshotHeader& header) {
  for (const v1::PastEviction& past : header.evictions()) evictions_->Add(past);
  return header.has_learnt() ? ResumeLearning(header.learnt(), *cluster_) : absl::OkStatus();
}

absl::Status Engine::CheckReady() const {
  if (cluster_->ready()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "the engine has no whole snapshot; send one through Sync, ending with snapshot_complete, or "
      "start the server with -f");
}

std::vector<v1::Problem> Engine::Apply(const v1::Changes& changes, absl::Time now) {
  return cluster_->Apply(changes, now);
}

absl::StatusOr<v1::FilterResponse> Engine::Filter(const v1::FilterRequest& request) {
  const absl::StatusOr<Subject> subject = SubjectOf(request, *this, *cluster_);
  if (!subject.ok()) return subject.status();

  v1::FilterResponse response;
  response.set_backfill(IsEmptyRequest(*subject->pod));
  v1::Refusal refusal;
  const size_t limit = request.limit() == 0 ? kDefaultFilterLimit : request.limit();
  const std::vector<ScoredNode> scored_nodes =
      FindOffers(*subject, AmongNames(request.nodes()), limit, *cluster_, &refusal);
  for (const ScoredNode& scored : scored_nodes) {
    v1::NodeScore& score = *response.add_nodes();
    score.set_node(cluster_->ledger().info(scored.node).name());
    SetScore(scored, scored_nodes, score);
  }
  if (scored_nodes.empty()) *response.mutable_refusal() = std::move(refusal);
  return response;
}

absl::StatusOr<v1::ScoreResponse> Engine::Score(const v1::ScoreRequest& request) {
  const absl::StatusOr<Subject> subject = SubjectOf(request, *this, *cluster_);
  if (!subject.ok()) return subject.status();

  const Ledger& ledger = cluster_->ledger();
  const std::vector<ScoredNode> scored_nodes =
      FindOffers(*subject, AmongNames(request.nodes()), std::numeric_limits<size_t>::max(),
                 *cluster_, nullptr);
  absl::flat_hash_map<std::string_view, const ScoredNode*> by_name(scored_nodes.size());
  for (const ScoredNode& scored : scored_nodes) by_name[ledger.info(scored.node).name()] = &scored;

  v1::ScoreResponse response;
  response.set_policy(NameOf(subject->pod->request->node_policy.kind));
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
  if (request.has_gang() && cluster_->ready()) {
    if (request.node().empty()) return GrantGang(request.gang(), *cluster_, now);
    return absl::InvalidArgumentError(
        "node: is set for a gang; use the pods' node selectors instead");
  }
  const absl::StatusOr<Subject> subject = SubjectOf(request, *this, *cluster_);
  if (!subject.ok()) return subject.status();
  absl::Status same = CheckConflict(*subject, request.node(), *cluster_);
  if (!same.ok()) return same;
  return GrantPod(*subject, request, *cluster_, now);
}

absl::StatusOr<v1::ReleaseResponse> Engine::Release(const v1::ReleaseRequest& request) {
  if (absl::Status ready = CheckReady(); !ready.ok()) return ready;
  if (request.pod_ref().name().empty()) {
    return absl::InvalidArgumentError("the request names no pod; set pod_ref.name");
  }
  v1::ReleaseResponse response;
  KnownPod* known = cluster_->pods().Find(request.pod_ref());
  if (known == nullptr || !known->hold) return response;
  response.set_bound(known->bound());
  if (!known->bound() &&
      (request.grant_id() == 0 || request.grant_id() == known->hold->lease->grant_id)) {
    ReleaseGrant(*known, request.failure(), *cluster_);
    response.set_released(true);
  }
  return response;
}

absl::StatusOr<v1::AdmitResponse> Engine::Admit(const v1::AdmitRequest& request) {
  if (request.scheduler_names().empty()) {
    return absl::InvalidArgumentError(
        "scheduler_names: is empty; list the names that Berth answers to");
  }
  return cluster_->Admit(request);
}

std::vector<v1::NodeEdit> Engine::NodeEdits(const v1::Changes& changes, absl::Time now) const {
  std::vector<v1::NodeEdit> edits;
  for (const v1::Node& node : changes.nodes()) {
    if (auto edit = HandshakesFor(node, cluster_->settings(), now))
      edits.push_back(*std::move(edit));
  }
  return edits;
}

absl::StatusOr<v1::WaitResponse> Engine::Wait(const v1::WaitRequest& request, absl::Time now) {
  const absl::StatusOr<Subject> subject = SubjectOf(request, *this, *cluster_);
  if (!subject.ok()) return subject.status();
  cluster_->waiting().Add(subject->pod,
                          {request.except_nodes().begin(), request.except_nodes().end()}, now);
  return v1::WaitResponse();
}

bool Engine::HasWaits() const { return !cluster_->waiting().empty(); }

void Engine::SetWatched(bool watched) { cluster_->waiting().SetWatched(watched); }

v1::WatchResponse Engine::Announce(absl::Time now) {
  if (!cluster_->ready()) return {};
  v1::WatchResponse response = cluster_->waiting().Announce(now);
  for (const v1::Proposal& proposal : response.proposals())
    evictions_->Propose(proposal, *cluster_);
  return response;
}

absl::StatusOr<v1::ReviewResponse> Engine::Review(const v1::ReviewRequest& request,
                                                  absl::Time now) {
  if (absl::Status ready = CheckReady(); !ready.ok()) return ready;
  v1::ReviewResponse response;
  response.set_accepted(cluster_->waiting().Review(request, now));
  evictions_->Settle(request.proposal_id(), response.accepted(), now);
  return response;
}

std::vector<v1::PodRef> Engine::ExpireGrants(absl::Time now) {
  std::vector<v1::PodRef> freed;
  if (!cluster_->ready()) return freed;
  for (KnownPod* known : cluster_->pods().ExpiredGrants(now)) {
    freed.push_back(RefTo(*known->pod));
    cluster_->pods().Release(*known);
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
  return Snapshot(cluster_->StoredObjects());
}

}  // namespace berth
