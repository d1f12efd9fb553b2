// Lookahead against best-fit on the openb traces and on harder workloads derived from them. A seed
// always gives the same result, so the spread is over seeds and nothing is repeated.

#include <algorithm>
#include <string>
#include <thread>
#include <vector>

#include "bench/placement/workload.h"
#include "benchmark/benchmark.h"
#include "sim/simulation.h"

namespace berth {
namespace {

using Pods = std::vector<TracePod>;

Pods AsItIs(Pods pods) { return pods; }

Pods WithCopies(Pods pods, int copies, bool (*is_copied)(const TracePod&)) {
  const Pods originals = pods;
  for (TracePod pod : originals) {
    for (int i = 0; i < copies && is_copied(pod); ++i) {
      pod.name += "x";
      pods.push_back(pod);
    }
  }
  return pods;
}

Pods ThriceTheCpuPods(Pods pods) {
  return WithCopies(std::move(pods), 2, [](const TracePod& pod) { return pod.cards == 0; });
}

Pods HungrierSmallPods(Pods pods) {
  for (TracePod& pod : pods) pod.cpu_milli += pod.cards == 1 ? pod.cpu_milli / 2 : 0;
  return pods;
}

// They then ask for half of the GPUs.
Pods ManyLargePods(Pods pods) {
  return WithCopies(std::move(pods), 12, [](const TracePod& pod) { return pod.cards > 1; });
}

SimulationOptions Options(const std::string& policy, double load, int seeds) {
  SimulationOptions options{.load = load,
                            .seeds = seeds,
                            .threads = static_cast<int>(std::thread::hardware_concurrency())};
  options.config.set_node_policy(policy);
  options.config.set_card_policy(policy);
  return options;
}

// Empty if the benchmark is skipped.
std::vector<TraceNode> ReadNodes(benchmark::State& state) {
  const std::string path = TraceFile("node_list_gpu_node");
  if (!path.empty()) return ReadTraceNodes(path).value();
  state.SkipWithMessage("set BERTH_TRACES to the folder of the openb trace");
  return {};
}

void BM_Fill(benchmark::State& state, const std::string& trace, Pods (*derive)(Pods)) {
  const std::vector<TraceNode> nodes = ReadNodes(state);
  while (state.KeepRunning()) {
    const Pods pods = derive(ReadTracePods(TraceFile("pod_list_" + trace)).value());
    for (const std::string policy : {"lookahead", "best-fit"}) {
      const v1::Simulation report = Simulate(nodes, pods, Options(policy, 1.3, 10)).value().report;
      state.counters[policy] = report.allocation_at_100().mean();
      state.counters[policy + "_sd"] = report.allocation_at_100().standard_deviation();
      state.counters[policy + "_first_refusal"] = report.allocation_at_first_refusal().mean();
    }
  }
}

void BM_Waits(benchmark::State& state) {
  const std::vector<TraceNode> nodes = ReadNodes(state);
  while (state.KeepRunning()) {
    for (const std::string policy : {"lookahead", "best-fit"}) {
      const v1::Departures report =
          SimulateDepartures(nodes, ReadTimedPods(TraceFile("pod_list_default")).value(),
                             Options(policy, state.range(0) / 100.0, 4),
                             {.arrivals = 30'000, .max_hours = 24})
              .value();
      double seconds = 0;
      double pods = 0;
      for (const v1::WaitFigures& waits : report.waits()) {
        state.counters[policy + " " + waits.size()] = waits.mean_seconds();
        seconds += waits.mean_seconds() * waits.pods();
        pods += waits.pods();
      }
      state.counters[policy + " all"] = seconds / pods;
      state.counters[policy + " allocated"] = report.mean_allocation();
    }
  }
}

void Once(benchmark::Benchmark* run) {
  run->Iterations(1)->Repetitions(1)->Unit(benchmark::kSecond);
}

BENCHMARK_CAPTURE(BM_Fill, default, "default", AsItIs)->Apply(Once);
BENCHMARK_CAPTURE(BM_Fill, cpu200, "cpu200", AsItIs)->Apply(Once);
BENCHMARK_CAPTURE(BM_Fill, gpushare60, "gpushare60", AsItIs)->Apply(Once);
BENCHMARK_CAPTURE(BM_Fill, gpushare100, "gpushare100", AsItIs)->Apply(Once);
BENCHMARK_CAPTURE(BM_Fill, gpuspec33, "gpuspec33", AsItIs)->Apply(Once);
BENCHMARK_CAPTURE(BM_Fill, multigpu30, "multigpu30", AsItIs)->Apply(Once);
BENCHMARK_CAPTURE(BM_Fill, cpu_pods, "default", ThriceTheCpuPods)->Apply(Once);
BENCHMARK_CAPTURE(BM_Fill, hungry, "default", HungrierSmallPods)->Apply(Once);
BENCHMARK_CAPTURE(BM_Fill, large, "default", ManyLargePods)->Apply(Once);
BENCHMARK(BM_Waits)->ArgName("load")->Arg(93)->Arg(95)->Apply(Once);

}  // namespace
}  // namespace berth
