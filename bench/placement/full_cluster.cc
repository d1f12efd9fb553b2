#include "bench/placement/full_cluster.h"

#include <cstdint>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "bench/placement/workload.h"
#include "client/simulation/trace_objects.h"

namespace berth {

FullCluster::FullCluster(int percent_asked) : mix_(*LoadMix("")), engine_(*Engine::Create({})) {
  constexpr int kNodes = 5000;
  for (const TraceNode& node : MakeFleet(kNodes)) *objects_.add_nodes() = MakeNode(node);
  engine_->Load(objects_, kNow);
  for (int64_t asked = 0; asked < int64_t{kNodes} * 8 * kMilliPerCard * percent_asked / 100;) {
    const TracePod row = NextRow();
    asked += row.total_gpu_milli();
    v1::AllocateRequest request;
    request.set_skip_reason(true);
    *request.mutable_pod() = MakePod(row);
    const v1::AllocateResponse response = *engine_->Allocate(request, kNow);
    if (!response.has_grant()) continue;
    v1::Pod& pod = *objects_.add_pods() = request.pod();
    pod.mutable_spec()->set_node_name(response.grant().node());
    *pod.mutable_metadata()->mutable_annotations() = response.grant().annotations();
  }
  ABSL_CHECK(engine_->Load(objects_, kNow).empty());
}

TracePod FullCluster::NextRow() {
  TracePod row = mix_[random_() % mix_.size()];
  row.name = absl::StrCat("pod-", ++pods_made_);
  return row;
}

}  // namespace berth
