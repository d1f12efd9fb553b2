// What a question costs through a server, against the cheapest command that reaches the engine.

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "bench/placement/full_cluster.h"
#include "bench/width/command.h"
#include "benchmark/benchmark.h"
#include "server/server.h"

namespace berth {
namespace {

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// Each turn drains another node.
void BM_DrainAgainstPing(benchmark::State& state) {
  FullCluster cluster(90, 4000);
  state.counters["pods"] = cluster.traffic().running();
  const auto server =
      Server::Start(cluster.TakeEngine(), {.listen_address = "127.0.0.1:0"}).value();
  std::vector<double> pings;
  std::vector<double> drains;
  while (state.KeepRunning()) {
    pings.push_back(SecondsForCommand({"ping", "--server", server->address()}));
    drains.push_back(SecondsForCommand(
        {"drain", absl::StrCat("node-", 97 * drains.size()), "--server", server->address()}));
  }
  state.counters["ping_ms"] = 1e3 * Median(pings);
  state.counters["drain_ms"] = 1e3 * Median(drains);
  state.counters["ratio"] = Median(drains) / Median(pings);
}
BENCHMARK(BM_DrainAgainstPing)->Iterations(21)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace berth
