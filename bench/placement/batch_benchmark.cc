// Gangs, reclaim and hopeless pods, each beside the plain case that it should stay close to. Nodes
// have 8 cards, and pods take one.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "bench/placement/workload.h"
#include "benchmark/benchmark.h"
#include "core/engine.h"
#include "sim/live_driver.h"
#include "sim/trace_objects.h"

namespace berth {
namespace {

constexpr absl::Time kNow = absl::UnixEpoch();

v1::Changes Fleet(int nodes) {
  v1::Changes objects;
  for (const TraceNode& node : MakeFleet(nodes)) *objects.add_nodes() = MakeNode(node);
  return objects;
}

v1::Pod PodOf(const std::string& name, int cards = 1) {
  return MakePod({name, 4000, 16'384, cards, kMilliPerCard});
}

auto& AnnotationsOf(v1::Pod& pod) { return *pod.mutable_metadata()->mutable_annotations(); }

void TimePlans(benchmark::State& state, const v1::Changes& objects, int evictions) {
  for ([[maybe_unused]] auto iteration : state) {
    state.PauseTiming();
    std::unique_ptr<Engine> engine = *Engine::Create({});
    ABSL_CHECK(engine->Load(objects, kNow).empty());
    state.ResumeTiming();
    v1::Plan plan = *engine->Plan(kNow);
    state.PauseTiming();
    for (const v1::PlannedPod& pod : plan.pods()) ABSL_CHECK(pod.has_node()) << pod.reason();
    ABSL_CHECK_EQ(plan.evictions_size(), evictions);
    engine.reset();
    plan = {};
    state.ResumeTiming();
  }
}

void BM_ThousandPods(benchmark::State& state) {
  v1::Changes objects = Fleet(5000);
  for (int i = 0; i < 1000; ++i) {
    v1::Pod& pod = *objects.add_pods() = PodOf(absl::StrCat("p", i));
    if (state.range(0) != 0)
      AnnotationsOf(pod).insert({{"berth.dev/gang", "g"}, {"berth.dev/gang-size", "1000"}});
  }
  TimePlans(state, objects, 0);
}
BENCHMARK(BM_ThousandPods)
    ->ArgName("gang")
    ->Arg(0)
    ->Arg(1)
    ->Iterations(10)
    ->Unit(benchmark::kMillisecond);

// A pod for each card, in a queue that deserves them all.
void BM_FillCluster(benchmark::State& state) {
  const int cards = state.range(0) * 8;
  const bool reclaims = state.range(1) != 0;
  v1::Changes objects = Fleet(state.range(0));
  v1::Queue& owner = *objects.add_queues();
  owner.mutable_metadata()->set_name("owner");
  (*owner.mutable_spec()->mutable_deserved())["nvidia.com/gpu"].set_value(absl::StrCat(cards));
  for (int i = 0; i < cards; ++i) *objects.add_pods() = PodOf(absl::StrCat("p", i));
  v1::Changes borrowers;
  if (reclaims) {
    const std::unique_ptr<Engine> engine = *Engine::Create({});
    engine->Load(objects, kNow);
    const v1::Plan plan = *engine->Plan(kNow);
    for (const v1::PlannedPod& placed : plan.pods()) {
      v1::Pod& pod = *borrowers.add_pods() = PodOf("borrower-" + placed.name());
      pod.mutable_spec()->set_node_name(placed.node());
      AnnotationsOf(pod) = placed.annotations();
    }
  }
  for (v1::Pod& pod : *objects.mutable_pods()) AnnotationsOf(pod)["berth.dev/queue"] = "owner";
  objects.MergeFrom(borrowers);
  TimePlans(state, objects, borrowers.pods_size());
}
BENCHMARK(BM_FillCluster)
    ->ArgNames({"nodes", "reclaim"})
    ->ArgsProduct({{500, 5000}, {0, 1}})
    ->Iterations(3)
    ->Unit(benchmark::kMillisecond);

// A thousand pods come and go, and then a scheduling cycle runs, as often as in a server.
void BM_PassingPods(benchmark::State& state) {
  const std::unique_ptr<Engine> engine = *Engine::Create({});
  engine->Load(Fleet(5000), kNow);
  engine->SetWatched(true);
  for (int i = 0; i < state.range(0); ++i) {
    v1::WaitRequest request;
    *request.mutable_pod() = PodOf(absl::StrCat("hopeless", i), 16);
    ABSL_CHECK_OK(engine->Wait(request, kNow));
  }
  engine->Announce(kNow);
  v1::AllocateRequest request;
  *request.mutable_pod() = PodOf("p");
  absl::Time now = kNow;
  v1::ApplyRequest deletion;
  deletion.mutable_changes()->add_deleted_pods()->set_name("p");
  for ([[maybe_unused]] auto iteration : state) {
    for (int i = 0; i < 1000; ++i) {
      ABSL_CHECK(engine->Allocate(request, kNow)->has_grant());
      engine->Apply(deletion.changes(), kNow);
    }
    engine->Announce(now += absl::Milliseconds(5));
  }
}
BENCHMARK(BM_PassingPods)->ArgName("hopeless")->Arg(0)->Arg(10'000)->Unit(benchmark::kMillisecond);

// Pods that could take any model come and go, in a cluster that stays half full. Each queue
// deserves cards of one model, and has a limit on the next.
void BM_ModelsAndQueues(benchmark::State& state) {
  constexpr int kNodes = 4000;
  constexpr int kRunning = kNodes * 4;
  const int64_t models = state.range(0);
  const int64_t queues = state.range(1);
  v1::Changes objects;
  std::vector<TraceNode> fleet = MakeFleet(kNodes);
  for (int i = 0; i < kNodes; ++i) {
    fleet[i].model = absl::StrCat("M", i % models);
    *objects.add_nodes() = MakeNode(fleet[i]);
  }
  for (int i = 0; i < queues; ++i) {
    v1::Queue& queue = *objects.add_queues();
    queue.mutable_metadata()->set_name(absl::StrCat("q", i));
    const auto key = [&](int model) { return absl::StrCat("model.berth.dev/M", model % models); };
    const std::string share = absl::StrCat(int64_t{kNodes} * 8 / queues);
    (*queue.mutable_spec()->mutable_deserved())[key(i)].set_value(share);
    (*queue.mutable_spec()->mutable_capability())[key(i + 1)].set_value(share);
  }
  const std::unique_ptr<Engine> engine = *Engine::Create({});
  ABSL_CHECK(engine->Load(objects, kNow).empty());
  int64_t next = 0;
  v1::AllocateRequest request;
  *request.mutable_pod() = PodOf("p");
  v1::Changes deletion;
  deletion.add_deleted_pods();
  const auto step = [&] {
    request.mutable_pod()->mutable_metadata()->set_name(absl::StrCat("p", next));
    AnnotationsOf(*request.mutable_pod())["berth.dev/queue"] = absl::StrCat("q", next % queues);
    ABSL_CHECK(engine->Allocate(request, kNow)->has_grant());
    deletion.mutable_deleted_pods(0)->set_name(absl::StrCat("p", next++ - kRunning));
    engine->Apply(deletion, kNow);
  };
  while (next < kRunning) step();
  for ([[maybe_unused]] auto iteration : state) step();
}
BENCHMARK(BM_ModelsAndQueues)
    ->ArgNames({"models", "queues"})
    ->Args({1, 1})
    ->Args({10, 200})
    ->Iterations(20'000)
    ->Unit(benchmark::kMicrosecond);

// In a full cluster of 20 queues with a backlog, one pod leaves and one arrives every 5 seconds,
// and cycles follow. The first pods have run for hours, so with marks many could move.
void BM_SharingOverTime(benchmark::State& state) {
  constexpr int kQueues = 20;
  constexpr int kCards[] = {1, 1, 1, 1, 2, 2, 8};
  const int64_t nodes = state.range(0);
  v1::Config config;
  for (int i = 0; i < kQueues; ++i) {
    (*(*config.mutable_queues())[absl::StrCat("q", i)].mutable_deserved())["nvidia.com/gpu"]
        .set_value(absl::StrCat(nodes * 8 / kQueues));
  }
  const std::unique_ptr<Engine> engine = *Engine::Create(config);
  ABSL_CHECK(engine->Load(Fleet(nodes), kNow).empty());
  LiveDriver driver(*engine);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same pods each run.
  std::vector<int> present;
  int next = 0;
  absl::Time now = kNow;
  const auto arrive = [&] {
    v1::Pod pod = PodOf("p", kCards[random() % std::size(kCards)]);
    AnnotationsOf(pod)["berth.dev/queue"] =
        absl::StrCat("q", std::min(random() % kQueues, random() % kQueues));
    if (state.range(1) != 0) AnnotationsOf(pod)["berth.dev/checkpoint-interval"] = "1h";
    ABSL_CHECK_OK(driver.Arrive(present.emplace_back(next++), std::move(pod), now));
  };
  const auto step = [&] {
    now += absl::Seconds(5);
    std::swap(present[random() % present.size()], present.back());
    driver.Depart(present.back(), now);
    present.pop_back();
    arrive();
    ABSL_CHECK_OK(driver.Settle(now));
  };
  // They ask for 103% of the cards.
  for (const int64_t pods = nodes * 36 / 10; next < pods; now += absl::Hours(8) / pods) arrive();
  for (int i = 0; i < 500; ++i) step();
  driver.TakeChanges();
  for ([[maybe_unused]] auto iteration : state) step();
  state.counters["evictions"] =
      std::ranges::count(driver.TakeChanges(), "", &LiveDriver::Change::node);
}
BENCHMARK(BM_SharingOverTime)
    ->ArgNames({"nodes", "marks"})
    ->ArgsProduct({{100, 1000}, {0, 1}})
    ->Iterations(2000)
    ->Unit(benchmark::kMicrosecond);

// Each pod takes one device of a pool that all nodes reach, which has a device for each node.
void BM_WidePool(benchmark::State& state) {
  constexpr int kPerSlice = 100;
  const int64_t nodes = state.range(0);
  v1::Changes objects = Fleet(nodes);
  for (int first = 0; first < nodes; first += kPerSlice) {
    v1::ResourceSlice& slice = *objects.add_resource_slices();
    slice.mutable_metadata()->set_name(absl::StrCat("s", first));
    v1::ResourceSliceSpec& spec = *slice.mutable_spec();
    spec.set_driver("fpga.example.com");
    spec.set_all_nodes(true);
    spec.mutable_pool()->set_name("fabric");
    spec.mutable_pool()->set_resource_slice_count(nodes / kPerSlice);
    for (int i = 0; i < kPerSlice; ++i) spec.add_devices()->set_name(absl::StrCat("d", first + i));
  }
  objects.add_device_classes()->mutable_metadata()->set_name("fpga");
  v1::ResourceClaimTemplate& model = *objects.add_resource_claim_templates();
  model.mutable_metadata()->set_name("fpga");
  auto& wanted = *model.mutable_spec()->mutable_spec()->mutable_devices()->add_requests();
  wanted.set_name("one");
  wanted.mutable_exactly()->set_device_class_name("fpga");
  for (int i = 0; i < 100; ++i) {
    v1::Pod& pod = *objects.add_pods() = PodOf(absl::StrCat("p", i));
    pod.mutable_metadata()->clear_uid();
    v1::PodResourceClaim& claim = *pod.mutable_spec()->add_resource_claims();
    claim.set_name("fpga");
    claim.set_resource_claim_template_name("fpga");
  }
  TimePlans(state, objects, 0);
}
BENCHMARK(BM_WidePool)
    ->ArgName("nodes")
    ->Arg(200)
    ->Arg(2000)
    ->Iterations(3)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace berth
