// The engine's own calls, from message to message, on 5,000 nodes at 90% of their cards.

#include <cstdint>
#include <memory>
#include <random>
#include <utility>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "bench/placement/workload.h"
#include "benchmark/benchmark.h"
#include "client/simulation/trace_objects.h"
#include "core/engine.h"

namespace berth {
namespace {

constexpr int kNodes = 5000;
constexpr absl::Time kNow = absl::UnixEpoch();

class FullCluster {
 public:
  FullCluster() : mix_(*LoadMix("")), engine_(*Engine::Create({})) {
    for (const TraceNode& node : MakeFleet(kNodes)) *objects_.add_nodes() = MakeNode(node);
    engine_->Load(objects_, kNow);
    for (int64_t asked = 0; asked < int64_t{kNodes} * 8 * kMilliPerCard * 9 / 10;) {
      const TracePod row = NextRow();
      asked += row.total_gpu_milli();
      v1::AllocateRequest request;
      *request.mutable_pod() = MakePod(row);
      const v1::AllocateResponse response = *engine_->Allocate(request, kNow);
      if (!response.has_grant()) continue;
      v1::Pod& pod = *objects_.add_pods() = request.pod();
      pod.mutable_spec()->set_node_name(response.grant().node());
      *pod.mutable_metadata()->mutable_annotations() = response.grant().annotations();
    }
    ABSL_CHECK(engine_->Load(objects_, kNow).empty());
  }

  TracePod NextRow() {
    TracePod row = mix_[random_() % mix_.size()];
    row.name = absl::StrCat("pod-", ++pods_made_);
    return row;
  }
  Engine& engine() { return *engine_; }
  const v1::Changes& objects() const { return objects_; }

 private:
  std::vector<TracePod> mix_;
  std::unique_ptr<Engine> engine_;
  v1::Changes objects_;
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): the same pods each run.
  int pods_made_ = 0;
};

void BM_AllocateAndRelease(benchmark::State& state) {
  FullCluster cluster;
  std::vector<v1::AllocateRequest> requests(1000);
  for (v1::AllocateRequest& request : requests) *request.mutable_pod() = MakePod(cluster.NextRow());
  v1::ReleaseRequest release;
  size_t turn = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const v1::AllocateRequest& request = requests[turn++ % requests.size()];
    release.mutable_pod_ref()->set_name(request.pod().metadata().name());
    ABSL_CHECK_OK(cluster.engine().Allocate(request, kNow));
    ABSL_CHECK_OK(cluster.engine().Release(release));
  }
}
BENCHMARK(BM_AllocateAndRelease)->Unit(benchmark::kMicrosecond);

void BM_LoadSnapshot(benchmark::State& state) {
  const FullCluster cluster;
  for ([[maybe_unused]] auto iteration : state) {
    ABSL_CHECK((*Engine::Create({}))->Load(cluster.objects(), kNow).empty());
  }
  state.counters["pods"] = cluster.objects().pods_size();
}
BENCHMARK(BM_LoadSnapshot)->Unit(benchmark::kMillisecond)->Iterations(5);

// The limit for the above.
void BM_ParseSnapshot(benchmark::State& state) {
  const std::string bytes = FullCluster().objects().SerializeAsString();
  for ([[maybe_unused]] auto iteration : state) ABSL_CHECK(v1::Changes().ParseFromString(bytes));
}
BENCHMARK(BM_ParseSnapshot)->Unit(benchmark::kMillisecond)->Iterations(5);

}  // namespace
}  // namespace berth
