#include "tests/fleets/churn.h"

#include <bitset>
#include <utility>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"

namespace berth::test {

Churn::Churn(std::vector<const Fleet*> fleets, int nodes_each, const v1::Config& config)
    : fleets_(std::move(fleets)), engine_(*Engine::Create(config)) {
  for (int i = 0; i < nodes_each; ++i) {
    for (const Fleet* fleet : fleets_)
      *nodes_.add_nodes() = fleet->Node(absl::StrCat(fleet->name, i));
  }
  ABSL_CHECK(engine_->Load(nodes_, absl::UnixEpoch()).empty());
}

v1::Changes Churn::Objects() const {
  v1::Changes objects = nodes_;
  for (const auto& [pod, grant] : running_) {
    v1::Pod& bound = *objects.add_pods() = pod;
    bound.mutable_spec()->set_node_name(grant.node());
    bound.mutable_metadata()->mutable_annotations()->insert(grant.annotations().begin(),
                                                            grant.annotations().end());
  }
  return objects;
}

v1::AllocateRequest Churn::NextRequest() {
  const Fleet& fleet = *fleets_[random_() % fleets_.size()];
  v1::AllocateRequest request;
  *request.mutable_pod() =
      Fleet::Pod(absl::StrCat("pod-", ++pods_made_), fleet.asks[random_() % fleet.asks.size()]);
  return request;
}

bool Churn::Arrive(const v1::AllocateRequest& request) {
  absl::StatusOr<v1::AllocateResponse> response = engine_->Allocate(request, absl::UnixEpoch());
  ABSL_CHECK_OK(response);
  if (!response->has_grant()) return false;
  running_.emplace_back(request.pod(), std::move(*response->mutable_grant()));
  return true;
}

void Churn::Depart() {
  std::swap(running_[random_() % running_.size()], running_.back());
  v1::ReleaseRequest request;
  *request.mutable_pod_ref() = running_.back().second.pod();
  ABSL_CHECK_OK(engine_->Release(request, absl::UnixEpoch()));
  running_.pop_back();
}

void Churn::Fill() {
  std::bitset<100> refused;
  while (refused.count() < refused.size() / 10) {
    refused <<= 1;
    refused[0] = !Arrive(NextRequest());
  }
}

}  // namespace berth::test
