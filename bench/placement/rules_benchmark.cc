// How the time and memory for a pod grow with the number of distinct selectors and terms. Each app
// has five pods, which keep apart, spread over the zones and prefer the previous app's nodes.

#include <malloc.h>

#include <memory>
#include <string>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "bench/placement/stopwatch.h"
#include "bench/placement/workload.h"
#include "benchmark/benchmark.h"
#include "core/engine.h"
#include "sim/trace_objects.h"

namespace berth {
namespace {

constexpr absl::Time kNow = absl::UnixEpoch();
constexpr int kNodes = 5000;
constexpr int kPodsPerApp = 5;

void Select(int app, const char* key, auto& term) {
  term.mutable_label_selector()->mutable_match_labels()->insert(
      {{"part-of", "shop"}, {"app", absl::StrCat(app)}});
  term.set_topology_key(key);
}

v1::Pod PodOf(int number, int app) {
  v1::Pod pod = MakePod({absl::StrCat("p", number), 1000, 4096, 1, 250});
  pod.mutable_metadata()->mutable_labels()->insert(
      {{"part-of", "shop"}, {"app", absl::StrCat(app)}});
  v1::Affinity& affinity = *pod.mutable_spec()->mutable_affinity();
  Select(app, "host",
         *affinity.mutable_pod_anti_affinity()
              ->add_required_during_scheduling_ignored_during_execution());
  v1::WeightedPodAffinityTerm& near =
      *affinity.mutable_pod_affinity()->add_preferred_during_scheduling_ignored_during_execution();
  near.set_weight(1);
  Select(app - 1, "host", *near.mutable_pod_affinity_term());
  v1::TopologySpreadConstraint& spread = *pod.mutable_spec()->add_topology_spread_constraints();
  spread.set_max_skew(1);
  spread.set_when_unsatisfiable("DoNotSchedule");
  Select(app, "zone", spread);
  return pod;
}

void BM_DistinctTerms(benchmark::State& state) {
  const std::unique_ptr<Engine> engine = *Engine::Create({});
  v1::Changes fleet;
  for (const TraceNode& row : MakeFleet(kNodes)) {
    v1::Node& node = *fleet.add_nodes() = MakeNode(row);
    node.mutable_metadata()->mutable_labels()->insert(
        {{"host", row.name}, {"zone", absl::StrCat(fleet.nodes_size() % 4)}});
  }
  ABSL_CHECK(engine->Load(fleet, kNow).empty());
  const int apps = state.range(0);
  const int pods = apps * kPodsPerApp;
  const double bytes_before = mallinfo2().uordblks;
  double seconds = 0;
  while (state.KeepRunning()) {
    for (int i = 0; i < pods; ++i) {
      v1::AllocateRequest request;
      *request.mutable_pod() = PodOf(i, i % apps);
      seconds += SecondsFor([&] { ABSL_CHECK(engine->Allocate(request, kNow)->has_grant()); });
    }
  }
  state.counters["us_per_pod"] = 1e6 * seconds / pods;
  state.counters["bytes_per_pod"] = (mallinfo2().uordblks - bytes_before) / pods;
}
BENCHMARK(BM_DistinctTerms)->ArgName("apps")->Arg(1000)->Arg(10'000)->Iterations(1);

}  // namespace
}  // namespace berth
