// The CPU time of one plan at some size and at four times that, for inputs on which the batch rules
// could grow with the square. A size is a number of nodes, each of 8 cards.

#include <ctime>
#include <memory>
#include <string>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "core/engine.h"
#include "tests/support/objects.h"

namespace berth {
namespace {

constexpr int kCards = 8;

struct Input {
  explicit Input(int size) : nodes(size) {
    for (int i = 0; i < nodes; ++i) {
      v1::Node& node = *objects.add_nodes() = test::GpuNode(absl::StrCat("n", i), kCards);
      (*node.mutable_metadata()->mutable_labels())["rack"] = absl::StrCat(i / 4);
      (*node.mutable_metadata()->mutable_labels())["zone"] = "a";
    }
  }

  v1::Pod& Add(int memory_mib = test::kCardMemoryMib) {
    return *objects.add_pods() = test::GpuPod(absl::StrCat("p", objects.pods_size()), memory_mib);
  }
  static void Annotate(v1::Pod& pod, const std::string& key, const absl::AlphaNum& value) {
    (*pod.mutable_metadata()->mutable_annotations())[key] = value.Piece();
  }
  // A running pod on each card. `edit` gets each with the number of its node.
  void Fill(auto edit) {
    for (int i = 0; i < nodes * kCards; ++i) {
      v1::Pod& pod = Add();
      pod.mutable_spec()->set_node_name(absl::StrCat("n", i / kCards));
      Annotate(pod, "hami.io/vgpu-devices-allocated",
               absl::StrCat("n", i / kCards, "-gpu", i % kCards, ",NVIDIA,", test::kCardMemoryMib,
                            ",0:;"));
      edit(pod, i / kCards);
    }
  }
  void Fill() {
    Fill([](v1::Pod&, int) {});
  }
  v1::QueueSpec& AddQueue(const std::string& name) {
    v1::Queue& queue = *objects.add_queues();
    queue.mutable_metadata()->set_name(name);
    return *queue.mutable_spec();
  }

  int nodes;
  v1::Changes objects;
};

void DistinctPreemptors(Input& in) {
  in.Fill();
  for (int i = 0; i < in.nodes; ++i) in.Add(9000 + i).mutable_spec()->set_priority(9);
}

void LargeVictimGang(Input& in) {
  in.Fill([&](v1::Pod& pod, int) {
    Input::Annotate(pod, "berth.dev/gang", "g");
    Input::Annotate(pod, "berth.dev/gang-size", in.nodes * kCards);
  });
  in.Add().mutable_spec()->set_priority(9);
}

void Guarantees(Input& in) {
  for (int i = 0; i < in.nodes / 4; ++i)
    (*in.AddQueue(absl::StrCat("q", i)).mutable_guarantee()->mutable_resource())["nvidia.com/gpu"]
        .set_value("16");
  for (int i = 0; i < in.nodes * kCards; ++i)
    Input::Annotate(in.Add(), "berth.dev/queue", absl::StrCat("q", i / 32));
}

void ReclaimingQueues(Input& in) {
  in.Fill([](v1::Pod& pod, int node) {
    Input::Annotate(pod, "berth.dev/queue", absl::StrCat("q", node / 8 * 2));
  });
  for (int i = 0; i < (in.nodes + 7) / 8 * 2; ++i)
    (*in.AddQueue(absl::StrCat("q", i)).mutable_deserved())["nvidia.com/gpu"].set_value("32");
  for (int i = 0; i < in.nodes; ++i)
    Input::Annotate(in.Add(), "berth.dev/queue", absl::StrCat("q", i / 8 * 2 + 1));
}

void DistinctRefusals(Input& in) {
  in.Fill();
  for (int i = 0; i < in.nodes; ++i) in.Add(9000 + i);
}

void ElasticGangInAZone(Input& in) {
  for (int i = 0; i < in.nodes * kCards; ++i) {
    v1::Pod& pod = in.Add();
    Input::Annotate(pod, "berth.dev/gang", "g");
    Input::Annotate(pod, "berth.dev/gang-size", 1);
    Input::Annotate(pod, "kueue.x-k8s.io/podset-required-topology", "zone");
  }
}

void Budgets(Input& in) {
  in.Fill([](v1::Pod& pod, int node) {
    (*pod.mutable_metadata()->mutable_labels())["app"] = absl::StrCat(node);
  });
  for (int i = 0; i < in.nodes; ++i) {
    v1::PodDisruptionBudget& budget = *in.objects.add_disruption_budgets();
    budget.mutable_metadata()->set_name(absl::StrCat(i));
    (*budget.mutable_spec()->mutable_selector()->mutable_match_labels())["app"] = absl::StrCat(i);
    budget.mutable_status()->set_disruptions_allowed(1);
    in.Add().mutable_spec()->set_priority(9);
  }
}

void NodeSelectors(Input& in) {
  for (int i = 0; i < in.nodes * kCards; ++i)
    (*in.Add().mutable_spec()->mutable_node_selector())["rack"] = absl::StrCat(i / kCards / 4);
}

double SecondsToPlan(int size, void (*fill)(Input&)) {
  Input input(size);
  fill(input);
  const std::unique_ptr<Engine> engine = *Engine::Create({});
  ABSL_CHECK(engine->Load(input.objects, absl::UnixEpoch()).empty());
  const std::clock_t start = std::clock();
  ABSL_CHECK_OK(engine->Plan(absl::UnixEpoch()));
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

void BM_Growth(benchmark::State& state, void (*fill)(Input&)) {
  double small = 0;
  double large = 0;
  while (state.KeepRunning()) {
    small += SecondsToPlan(500, fill);
    large += SecondsToPlan(2000, fill);
  }
  state.counters["large_ms"] = 1e3 * large / state.iterations();
  state.counters["ratio"] = large / small;
}
BENCHMARK_CAPTURE(BM_Growth, DistinctPreemptors, DistinctPreemptors)
    ->Iterations(2)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(BM_Growth, LargeVictimGang, LargeVictimGang)
    ->Iterations(2)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(BM_Growth, Guarantees, Guarantees)->Iterations(2)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(BM_Growth, ReclaimingQueues, ReclaimingQueues)
    ->Iterations(2)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(BM_Growth, DistinctRefusals, DistinctRefusals)
    ->Iterations(2)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(BM_Growth, ElasticGangInAZone, ElasticGangInAZone)
    ->Iterations(2)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(BM_Growth, Budgets, Budgets)->Iterations(2)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(BM_Growth, NodeSelectors, NodeSelectors)
    ->Iterations(2)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace berth
