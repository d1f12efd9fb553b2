// The engine's own calls, from message to message, on 5,000 nodes at 90% of their cards.

#include <cstddef>
#include <string>
#include <vector>

#include "absl/log/absl_check.h"
#include "bench/placement/full_cluster.h"
#include "benchmark/benchmark.h"
#include "client/simulation/trace_objects.h"
#include "core/engine.h"

namespace berth {
namespace {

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
