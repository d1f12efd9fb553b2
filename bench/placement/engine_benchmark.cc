// The engine's memory, and the time that it takes to load, at 5,000 nodes and 100,000 pods.

#include <malloc.h>
#include <unistd.h>

#include <fstream>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/log/absl_check.h"
#include "bench/placement/full_cluster.h"
#include "bench/placement/stopwatch.h"
#include "benchmark/benchmark.h"

namespace berth {
namespace {

double ResidentMegabytes() {
  int64_t all = 0;
  int64_t resident = 0;
  ABSL_CHECK(std::ifstream("/proc/self/statm") >> all >> resident);
  return resident * sysconf(_SC_PAGESIZE) / 1e6;
}

// What is allocated, without the gaps that the allocator keeps.
double HeapMegabytes() {
  const struct mallinfo2 heap = mallinfo2();
  return (heap.uordblks + heap.hblkhd) / 1e6;
}

// First and once, while the process holds nothing else.
void BM_Memory(benchmark::State& state) {
  FullCluster cluster;
  const auto measure = [&](const std::string& when) {
    state.counters[when + "_MB"] = ResidentMegabytes();
    state.counters[when + "_heap_MB"] = HeapMegabytes();
  };
  measure("filled");
  for (int64_t turn = 1; state.KeepRunning(); ++turn) {
    cluster.Turn();
    if (turn == state.max_iterations / 2) measure("halfway");
  }
  measure("end");
  state.counters["pods"] = cluster.traffic().running();
}
BENCHMARK(BM_Memory)->Iterations(1'000'000)->Repetitions(1)->Unit(benchmark::kMicrosecond);

// From the bytes of each part, as `Sync` gets them.
void BM_SyncAgainstParsing(benchmark::State& state) {
  static const auto& parts = *new std::vector<std::string>([] {
    std::vector<std::string> bytes;
    Snapshot snapshot = *FullCluster().engine().TakeSnapshot();
    while (const auto part = snapshot.NextPart()) bytes.push_back(part->SerializeAsString());
    return bytes;
  }());
  double parsing = 0;
  double applying = 0;
  while (state.KeepRunning()) {
    const std::unique_ptr<Engine> engine = *Engine::Create({});
    engine->BeginSnapshot();
    for (const std::string& bytes : parts) {
      std::optional<v1::Changes> part(std::in_place);
      parsing += SecondsFor([&] { ABSL_CHECK(part->ParseFromString(bytes)); });
      applying += SecondsFor([&] { ABSL_CHECK(engine->Apply(*part, kNow).empty()); });
      parsing += SecondsFor([&] { part.reset(); });
    }
    applying += SecondsFor([&] { engine->EndSnapshot(); });
  }
  state.counters["parse_ms"] = 1e3 * parsing;
  state.counters["sync_ms"] = 1e3 * (parsing + applying);
  state.counters["ratio"] = (parsing + applying) / parsing;
}
BENCHMARK(BM_SyncAgainstParsing)->Iterations(1)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace berth
