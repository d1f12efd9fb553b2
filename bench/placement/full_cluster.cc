#include "bench/placement/full_cluster.h"

#include <utility>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "bench/placement/workload.h"
#include "sim/trace_objects.h"

namespace berth {
namespace {

void Identify(int64_t number, auto& identity) {
  identity.set_name(absl::StrCat("pod-", number));
  identity.set_uid(absl::StrCat("7c9e6679-7425-40de-944b-", absl::Dec(number, absl::kZeroPad12)));
}

}  // namespace

v1::Pod Traffic::NextPod() {
  const TracePod& row = BenchmarkMix()[random_() % BenchmarkMix().size()];
  last_ = {last_.number + 1, row.total_gpu_milli()};
  asked_milli_ += last_.milli;
  v1::Pod pod = MakePod(row);
  Identify(last_.number, *pod.mutable_metadata());
  pod.mutable_spec()->set_priority(0);
  pod.mutable_metadata()->add_owner_references()->set_kind("ReplicaSet");
  pod.mutable_metadata()->mutable_labels()->insert(
      {{"app", absl::StrCat("app-", last_.number % 500)}, {"pod-template-hash", "6d4cf56db6"}});
  return pod;
}

v1::Changes Traffic::Settle(v1::Pod pod, const v1::Grant& grant) {
  v1::Changes changes;
  for (used_milli_ += last_.milli; used_milli_ > most_milli_; running_.pop_back()) {
    std::swap(running_[random_() % running_.size()], running_.back());
    Identify(running_.back().number, *changes.add_deleted_pods());
    used_milli_ -= running_.back().milli;
  }
  running_.push_back(last_);
  pod.mutable_spec()->set_node_name(grant.node());
  *pod.mutable_metadata()->mutable_annotations() = grant.annotations();
  *changes.add_pods() = std::move(pod);
  return changes;
}

FullCluster::FullCluster(int percent_asked, int nodes)
    : traffic_(int64_t{nodes} * 8 * kMilliPerCard * percent_asked / 100),
      engine_(*Engine::Create({})) {
  v1::Changes fleet;
  for (const TraceNode& node : MakeFleet(nodes)) *fleet.add_nodes() = MakeNode(node);
  ABSL_CHECK(engine_->Load(fleet, kNow).empty());
  while (!traffic_.has_asked_for_all()) Turn();
}

void FullCluster::Turn() {
  v1::AllocateRequest request;
  request.set_skip_reason(true);
  *request.mutable_pod() = traffic_.NextPod();
  const v1::AllocateResponse response = *engine_->Allocate(request, kNow);
  if (!response.has_grant()) return;
  ABSL_CHECK(
      engine_->Apply(traffic_.Settle(std::move(*request.mutable_pod()), response.grant()), kNow)
          .empty());
}

v1::Changes FullCluster::Objects() const {
  v1::Changes objects;
  Snapshot snapshot = *engine_->TakeSnapshot();
  while (const std::optional<v1::Changes> part = snapshot.NextPart()) objects.MergeFrom(*part);
  return objects;
}

}  // namespace berth
