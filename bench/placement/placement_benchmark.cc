// Decisions per second with the index and with a plain scan, on a cluster that stays at one level
// of use while pods come and go. A decision is: learn of the pod, find its best node and book it.
// The Time column has that alone. The CPU column also has the making of pods and their departures.

#include <sys/resource.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "bench/placement/workload.h"
#include "benchmark/benchmark.h"
#include "client/simulation/trace_objects.h"
#include "core/cluster/cluster.h"
#include "core/ledger/trial.h"
#include "tests/oracle/plain_scan.h"

ABSL_FLAG(std::string, pods, "", "A trace's pod CSV to take the mix from, by absolute path");

namespace berth {
namespace {

enum class Search : uint8_t { kIndex, kScan };

class Churn {
 public:
  Churn(const std::vector<TracePod>& mix, int nodes, int percent_full)
      : cluster_(*Catalog::FromConfig({})),
        target_milli_(int64_t{nodes} * 8 * kMilliPerCard * percent_full / 100) {
    v1::Changes changes;
    for (const TraceNode& node : MakeFleet(nodes)) *changes.add_nodes() = MakeNode(node);
    ABSL_CHECK(cluster_.Apply(changes, absl::UnixEpoch()).empty());
    for (const TracePod& row : mix)
      mix_.emplace_back(cluster_.Read(MakePod(row)), row.total_gpu_milli());
    // Filling, and then turning over the pods twice, leaves the scattered state of a real cluster.
    while (arrived_milli_ < 3 * target_milli_) Step(Search::kIndex);
    refused_ = 0;
  }

  // One pod arrives, and random pods leave to make up for it. Returns the seconds of the decision.
  double Step(Search search) {
    const auto& [pattern, milli] = mix_[random_() % mix_.size()];
    const auto pod = std::make_shared<const Pod>(pattern);
    arrived_milli_ += milli;
    const auto start = std::chrono::steady_clock::now();
    const std::optional<NodeId> node = Decide(pod, search);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    if (!node) {
      ++refused_;
      return taken.count();
    }
    running_.push_back({pod.get(), *node, milli});
    Trial trial(cluster_.ledger());
    for (used_milli_ += milli; used_milli_ > target_milli_; running_.pop_back()) {
      std::swap(running_[random_() % running_.size()], running_.back());
      trial.Unbook(running_.back().node, *running_.back().pod);
      cluster_.placer().ObserveDeparture();
      used_milli_ -= running_.back().milli;
    }
    std::move(trial).Keep();
    return taken.count();
  }

  int64_t refused() const { return refused_; }
  double percent_full() const {
    return 100.0 * used_milli_ / (cluster_.ledger().id_limit() * 8.0 * kMilliPerCard);
  }

 private:
  struct Running {
    const Pod* pod;
    NodeId node;
    int64_t milli;
  };

  std::optional<NodeId> Decide(const std::shared_ptr<const Pod>& pod, Search search) {
    Placer& placer = cluster_.placer();
    Ledger& ledger = cluster_.ledger();
    placer.Observe(*pod);
    Evaluator evaluator = placer.EvaluatorFor(*pod);
    const std::vector<Offer> offers =
        search == Search::kIndex ? placer.Best(evaluator, {}, 1) : PlainScan(ledger, evaluator, 1);
    if (offers.empty()) return std::nullopt;
    const NodeId node = offers.front().node;
    Trial trial(ledger);
    trial.Book(node, placer.BookingOn(pod, evaluator, node));
    std::move(trial).Keep();
    return node;
  }

  Cluster cluster_;
  int64_t target_milli_;
  std::vector<std::pair<Pod, int64_t>> mix_;
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): the same pods each run.
  std::vector<Running> running_;
  int64_t arrived_milli_ = 0;
  int64_t used_milli_ = 0;
  int64_t refused_ = 0;
};

void BM_Decide(benchmark::State& state, Search search) {
  const absl::StatusOr<std::vector<TracePod>> mix = LoadMix(absl::GetFlag(FLAGS_pods));
  if (!mix.ok()) {
    state.SkipWithError(std::string(mix.status().message()));
    return;
  }
  Churn churn(*mix, state.range(0), state.range(1));
  for ([[maybe_unused]] auto iteration : state) state.SetIterationTime(churn.Step(search));

  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["decisions"] = benchmark::Counter(state.iterations(), benchmark::Counter::kIsRate);
  state.counters["full_pct"] = churn.percent_full();
  state.counters["refused_pct"] = 100.0 * churn.refused() / state.iterations();
  state.counters["peak_MB"] = usage.ru_maxrss / 1000.0;
}

void AtEachLevel(benchmark::Benchmark* run) {
  run->ArgNames({"nodes", "full"})
      ->ArgsProduct({{5000}, {10, 90}})
      ->UseManualTime()
      ->Unit(benchmark::kMicrosecond);
}

// Enough decisions that the index's runs include their share of relearning.
BENCHMARK_CAPTURE(BM_Decide, index, Search::kIndex)->Apply(AtEachLevel)->Iterations(200'000);
BENCHMARK_CAPTURE(BM_Decide, scan, Search::kScan)->Apply(AtEachLevel)->Iterations(5000);

}  // namespace
}  // namespace berth

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  absl::ParseCommandLine(argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
