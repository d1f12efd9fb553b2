// The time of a decision with the index and with a plain scan, which take turns on one cluster
// while pods come and go. A decision is: learn of the pod, find its best node and allocate it.

#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/log/absl_check.h"
#include "bench/placement/stopwatch.h"
#include "bench/placement/workload.h"
#include "benchmark/benchmark.h"
#include "core/cache/objects.h"
#include "core/cache/pod_updates.h"
#include "core/ledger/transaction.h"
#include "core/queue/cluster.h"
#include "sim/trace_objects.h"
#include "tests/oracle/plain_scan.h"

namespace berth {
namespace {

enum class Search : uint8_t { kIndex, kScan };
// A new shape has up to 30% less CPU and memory than a pod of the mix, or else a new toleration.
enum class Shapes : uint8_t { kOfTheMix, kNewSize, kNewToleration };

class Churn {
 public:
  Churn(int nodes, int percent_full)
      : cluster_(*ClusterState::Create({})),
        target_milli_(int64_t{nodes} * 8 * kMilliPerCard * percent_full / 100) {
    v1::Changes changes;
    for (const TraceNode& node : MakeFleet(nodes)) *changes.add_nodes() = MakeNode(node);
    ABSL_CHECK(ApplyChanges(changes, absl::UnixEpoch(), cluster_).empty());
    for (const TracePod& row : BenchmarkMix())
      patterns_.push_back(ParsePod(MakePod(row), cluster_));
    // Filling, and then turning over the pods, leaves the scattered state of a real cluster.
    while (arrived_milli_ < 5 * target_milli_ / 2) Step(Search::kIndex, Shapes::kOfTheMix);
  }

  // Each is made once, as that takes long.
  static Churn& Of(int nodes, int percent_full) {
    static auto& made = *new std::map<std::pair<int, int>, Churn>();
    return made.try_emplace({nodes, percent_full}, nodes, percent_full).first->second;
  }

  // The mean of so many decisions.
  double Microseconds(int decisions, Search search, Shapes shapes = Shapes::kOfTheMix) {
    double seconds = 0;
    for (int i = 0; i < decisions; ++i) seconds += Step(search, shapes);
    return 1e6 * seconds / decisions;
  }

  int64_t pods() const { return std::ssize(running_); }

 private:
  struct Running {
    const Pod* pod;
    NodeId node;
    int64_t milli;
  };

  Pod WithNewShape(TracePod row, Shapes shapes) {
    if (shapes == Shapes::kNewSize) {
      row.cpu_milli -= random_() % (1 + row.cpu_milli * 3 / 10);
      row.memory_mib -= random_() % (1 + row.memory_mib * 3 / 10);
    }
    v1::Pod object = MakePod(row);
    if (shapes == Shapes::kNewSize) {
      auto& requests =
          *object.mutable_spec()->mutable_containers(0)->mutable_resources()->mutable_requests();
      requests["memory"].set_value(std::to_string((row.memory_mib << 20) + ++new_shapes_));
    } else {
      object.mutable_spec()->add_tolerations()->set_key(std::to_string(++new_shapes_));
    }
    return ParsePod(object, cluster_);
  }

  // One pod arrives, and random pods leave to make up for it. Returns the seconds of the decision.
  double Step(Search search, Shapes shapes) {
    const size_t drawn = random_() % patterns_.size();
    const TracePod& row = BenchmarkMix()[drawn];
    const auto pod = std::make_shared<const Pod>(
        shapes == Shapes::kOfTheMix ? patterns_[drawn] : WithNewShape(row, shapes));
    arrived_milli_ += row.total_gpu_milli();
    std::optional<NodeId> node;
    const double seconds = SecondsFor([&] { node = Decide(pod, search); });
    if (!node) return seconds;

    running_.push_back({pod.get(), *node, row.total_gpu_milli()});
    Transaction transaction(cluster_.ledger);
    for (used_milli_ += row.total_gpu_milli(); used_milli_ > target_milli_; running_.pop_back()) {
      std::swap(running_[random_() % running_.size()], running_.back());
      transaction.Remove(running_.back().node, *running_.back().pod);
      cluster_.learnt.histogram.Edit().ObserveDeparture();
      used_milli_ -= running_.back().milli;
    }
    std::move(transaction).Commit();
    return seconds;
  }

  std::optional<NodeId> Decide(const std::shared_ptr<const Pod>& pod, Search search) {
    Placer& placer = cluster_.placer;
    Ledger& ledger = cluster_.ledger;
    cluster_.learnt.histogram.Edit().Observe(pod->request);
    const Evaluator evaluator = placer.EvaluatorFor(*pod);
    const std::vector<ScoredNode> scored_nodes =
        search == Search::kIndex ? placer.Best(evaluator, {}, 1) : PlainScan(ledger, evaluator, 1);
    if (scored_nodes.empty()) return std::nullopt;
    const NodeId node = scored_nodes.front().node;
    Transaction transaction(ledger);
    transaction.Add(node, placer.AllocationOn(pod, evaluator, node));
    std::move(transaction).Commit();
    return node;
  }

  Cluster cluster_;
  int64_t target_milli_;
  std::vector<Pod> patterns_;
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): the same pods each run.
  std::vector<Running> running_;
  int64_t arrived_milli_ = 0;
  int64_t used_milli_ = 0;
  int64_t new_shapes_ = 0;
};

// Enough that the index has its share of relearning.
constexpr int kIndexDecisions = 100'000;
constexpr int kScanDecisions = 1000;

void Compare(benchmark::State& state, const std::string& slow_name, double slow,
             const std::string& fast_name, double fast) {
  state.counters[slow_name] = slow;
  state.counters[fast_name] = fast;
  state.counters["ratio"] = slow / fast;
}

void BM_IndexAgainstScan(benchmark::State& state) {
  Churn& churn = Churn::Of(5000, state.range(0));
  while (state.KeepRunning()) {
    const double index = churn.Microseconds(kIndexDecisions, Search::kIndex);
    Compare(state, "scan_us", churn.Microseconds(kScanDecisions, Search::kScan), "index_us", index);
  }
  state.counters["pods"] = churn.pods();
}
BENCHMARK(BM_IndexAgainstScan)->ArgName("full")->Arg(90)->Arg(10)->Iterations(1);

void BM_TenTimesTheNodes(benchmark::State& state) {
  while (state.KeepRunning()) {
    const double small = Churn::Of(5000, 90).Microseconds(kIndexDecisions, Search::kIndex);
    Compare(state, "large_us", Churn::Of(50'000, 90).Microseconds(kIndexDecisions, Search::kIndex),
            "small_us", small);
  }
}
BENCHMARK(BM_TenTimesTheNodes)->Iterations(1);

// Last, as it changes the clusters' workload histogram.
void BM_EachPodANewShape(benchmark::State& state, Shapes shapes) {
  Churn& churn = Churn::Of(5000, state.range(0));
  churn.Microseconds(2 * kScanDecisions, Search::kIndex, shapes);
  while (state.KeepRunning()) {
    const double index = churn.Microseconds(kScanDecisions, Search::kIndex, shapes);
    Compare(state, "scan_us", churn.Microseconds(kScanDecisions, Search::kScan, shapes), "index_us",
            index);
  }
}
BENCHMARK_CAPTURE(BM_EachPodANewShape, size, Shapes::kNewSize)
    ->ArgName("full")
    ->Arg(90)
    ->Arg(10)
    ->Iterations(1);
BENCHMARK_CAPTURE(BM_EachPodANewShape, toleration, Shapes::kNewToleration)
    ->ArgName("full")
    ->Arg(90)
    ->Iterations(1);

}  // namespace
}  // namespace berth
