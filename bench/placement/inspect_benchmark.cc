// The Inspector's calls on 5,000 nodes with 40,000 cards, and what `Explain` is measured against.

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "bench/placement/full_cluster.h"
#include "benchmark/benchmark.h"
#include "core/cache/objects.h"
#include "core/cache/pod_updates.h"
#include "core/inspector.h"
#include "core/queue/cluster.h"
#include "sim/trace_objects.h"
#include "tests/oracle/plain_scan.h"

namespace berth {
namespace {

constexpr int kGangSize = 16;

v1::Pod WholeNodePod(const std::string& name) {
  return MakePod({.name = name,
                  .cpu_milli = 64'000,
                  .memory_mib = 262'144,
                  .cards = 8,
                  .milli_per_card = kMilliPerCard});
}

v1::PodRef Ref(const std::string& name) {
  v1::PodRef ref;
  ref.set_name(name);
  return ref;
}

// The cluster is filled, and then a pod in ten leaves, though never the last on its node. So a
// tenth is free and no node is, as after a long run. A pod of 8 cards waits, and a gang of such.
class Scene {
 public:
  Scene() {
    v1::Changes changes;
    const v1::Changes filled = full_.Objects();
    *objects_.mutable_nodes() = filled.nodes();
    absl::flat_hash_set<std::string> anchored;
    for (int i = 0; i < filled.pods_size(); ++i) {
      const v1::Pod& pod = filled.pods(i);
      const bool is_anchor =
          !pod.metadata().annotations().empty() && anchored.insert(pod.spec().node_name()).second;
      if (is_anchor || i % 10 != 0) {
        *objects_.add_pods() = pod;
      } else {
        *changes.add_deleted_pods() = Ref(pod.metadata().name());
      }
    }
    *changes.add_pods() = WholeNodePod("large");
    for (int i = 0; i < kGangSize; ++i) {
      v1::Pod& member = *changes.add_pods() = WholeNodePod(absl::StrCat("member-", i));
      (*member.mutable_metadata()->mutable_annotations())["berth.dev/gang"] = "train";
      (*member.mutable_metadata()->mutable_annotations())["berth.dev/gang-size"] =
          absl::StrCat(kGangSize);
    }
    ABSL_CHECK(engine().Apply(changes, kNow).empty());
    engine().SetWatched(true);
  }

  static Scene& Shared() {
    static Scene& scene = *new Scene();
    return scene;
  }

  Engine& engine() { return full_.engine(); }
  v1::Pod NextPod() { return full_.traffic().NextPod(); }
  const v1::Changes& objects() const { return objects_; }

  // Times `ask`, and the steps for which it keeps decisions waiting.
  void Measure(benchmark::State& state, absl::FunctionRef<void(Inspector&)> ask) {
    absl::Duration held;
    absl::Duration longest_steps;
    absl::Duration longest;
    Inspector inspector(engine(), NoEvaluator, [&](absl::FunctionRef<void()> step) {
      const absl::Time start = absl::Now();
      step();
      const absl::Duration taken = absl::Now() - start;
      held += taken;
      longest = std::max(longest, taken);
    });
    for ([[maybe_unused]] auto iteration : state) {
      ask(inspector);
      longest_steps += std::exchange(longest, absl::ZeroDuration());
    }
    state.counters["locked_ms"] = absl::ToDoubleMilliseconds(held / state.iterations());
    state.counters["longest_step_ms"] =
        absl::ToDoubleMilliseconds(longest_steps / state.iterations());
  }

 private:
  FullCluster full_{100};
  v1::Changes objects_;
};

// `Explain` may cost as much as this and the next together.
void BM_HundredPlacements(benchmark::State& state) {
  Scene& scene = Scene::Shared();
  std::vector<v1::AllocateRequest> requests(100);
  v1::ReleaseRequest release;
  for ([[maybe_unused]] auto iteration : state) {
    state.PauseTiming();
    for (v1::AllocateRequest& request : requests) {
      *release.mutable_pod_ref() = Ref(request.pod().metadata().name());
      scene.engine().Release(release, kNow).IgnoreError();
      *request.mutable_pod() = scene.NextPod();
      request.set_skip_reason(true);
    }
    state.ResumeTiming();
    for (const v1::AllocateRequest& request : requests)
      ABSL_CHECK_OK(scene.engine().Allocate(request, kNow));
  }
  for (const v1::AllocateRequest& request : requests) {
    *release.mutable_pod_ref() = Ref(request.pod().metadata().name());
    ABSL_CHECK_OK(scene.engine().Release(release, kNow));
  }
}
BENCHMARK(BM_HundredPlacements)->Unit(benchmark::kMillisecond);

void BM_PlainScan(benchmark::State& state) {
  Scene& scene = Scene::Shared();
  Cluster cluster(*ClusterState::Create({}));
  ApplyChanges(scene.objects(), kNow, cluster);
  std::vector<Pod> pods;
  while (pods.size() < 1000) pods.push_back(ParsePod(scene.NextPod(), cluster));
  size_t turn = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const Evaluator evaluator = cluster.placer.EvaluatorFor(pods[turn++ % pods.size()]);
    benchmark::DoNotOptimize(PlainScan(cluster.ledger, evaluator, 1));
  }
}
BENCHMARK(BM_PlainScan)->Unit(benchmark::kMillisecond);

void BM_ExplainPending(benchmark::State& state) {
  v1::ExplainRequest request;
  *request.mutable_pod_ref() = Ref("large");
  Scene::Shared().Measure(state, [&](Inspector& inspector) {
    ABSL_CHECK(!inspector.Explain(request, kNow)->near_misses().empty());
  });
}
BENCHMARK(BM_ExplainPending)->Unit(benchmark::kMillisecond);

void BM_ExplainPlaced(benchmark::State& state) {
  Scene& scene = Scene::Shared();
  v1::ExplainRequest request;
  int turn = 0;
  scene.Measure(state, [&](Inspector& inspector) {
    *request.mutable_pod_ref() =
        Ref(scene.objects().pods(turn++ % scene.objects().pods_size()).metadata().name());
    ABSL_CHECK(inspector.Explain(request, kNow)->has_position());
  });
}
BENCHMARK(BM_ExplainPlaced)->Unit(benchmark::kMillisecond);

void BM_Overview(benchmark::State& state) {
  v1::OverviewRequest request;
  request.set_max_pending_pods(1000);
  request.set_with_teams(state.range() != 0);
  Scene::Shared().Measure(
      state, [&](Inspector& inspector) { ABSL_CHECK_OK(inspector.Overview(request, kNow)); });
}
BENCHMARK(BM_Overview)->ArgName("with_teams")->Arg(0)->Arg(1)->Unit(benchmark::kMillisecond);

void BM_Capacity(benchmark::State& state) {
  v1::CapacityRequest request;
  *request.mutable_pod() = MakePod(
      {.name = "share", .cpu_milli = 1000, .memory_mib = 4096, .cards = 1, .milli_per_card = 250});
  Scene::Shared().Measure(state, [&](Inspector& inspector) {
    state.counters["fits"] = inspector.Capacity(request, kNow)->fits();
  });
}
BENCHMARK(BM_Capacity)->Unit(benchmark::kMillisecond)->Iterations(3);

void BM_Drain(benchmark::State& state) {
  v1::DrainRequest request;
  for (int i = 0; i < 50; ++i) request.add_nodes(absl::StrCat("node-", i));
  Scene::Shared().Measure(state, [&](Inspector& inspector) {
    state.counters["pods"] = inspector.Drain(request, kNow)->moves_size();
  });
}
BENCHMARK(BM_Drain)->Unit(benchmark::kMillisecond)->Iterations(3);

void BM_Defrag(benchmark::State& state, const std::string& pod, int free_nodes) {
  v1::DefragRequest request;
  request.set_free_nodes(free_nodes);
  if (!pod.empty()) *request.mutable_pod_ref() = Ref(pod);
  Scene::Shared().Measure(state, [&](Inspector& inspector) {
    const v1::DefragResponse plan = *inspector.Defrag(request, kNow);
    ABSL_CHECK(free_nodes > 100 || !plan.moves().empty()) << plan.reason();
    state.counters["moves"] = plan.moves_size();
    state.counters["proven"] = plan.proven() ? 1 : 0;
  });
}
BENCHMARK_CAPTURE(BM_Defrag, pod, "large", 0)->Unit(benchmark::kMillisecond)->Iterations(2);
BENCHMARK_CAPTURE(BM_Defrag, gang_of_16, "member-0", 0)
    ->Unit(benchmark::kMillisecond)
    ->Iterations(2);
BENCHMARK_CAPTURE(BM_Defrag, 100_nodes, "", 100)->Unit(benchmark::kMillisecond)->Iterations(2);
BENCHMARK_CAPTURE(BM_Defrag, too_many_nodes, "", 1000)
    ->Unit(benchmark::kMillisecond)
    ->Iterations(1);

}  // namespace
}  // namespace berth
