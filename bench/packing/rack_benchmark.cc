// How long gangs that need a rack wait, among smaller pods that come and go. The trace is made up:
// arrivals are Poisson, and run times are exponential with a mean of an hour.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <queue>
#include <random>
#include <utility>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "core/engine.h"
#include "sim/live_driver.h"
#include "sim/trace_objects.h"

namespace berth {
namespace {

constexpr int kRacks = 16;
constexpr int kNodesPerRack = 8;
constexpr int kCardsPerNode = 8;
constexpr int kCards = kRacks * kNodesPerRack * kCardsPerNode;
constexpr double kMeanRunSeconds = 3600;
constexpr double kWarmUpSeconds = 6 * 3600;
constexpr double kEndSeconds = 54 * 3600;
constexpr int kSeeds = 5;

struct Size {
  int pods;
  int cards;
  double frequency;
};

// The gangs take about a quarter of the cards.
constexpr Size kSizes[] = {{1, 1, 0.57},  {1, 2, 0.2},   {1, 4, 0.14},
                           {1, 8, 0.073}, {4, 8, 0.012}, {8, 8, 0.005}};

struct Member {
  Size size;
  int job = 0;
  double arrival = 0;
  double run = 0;
  double start = kEndSeconds;
};

std::vector<Member> MakeTrace(int seed, double load) {
  std::mt19937_64 random(seed);
  std::vector<double> frequencies;
  double mean_cards = 0;
  for (const Size& size : kSizes) {
    frequencies.push_back(size.frequency);
    mean_cards += size.frequency * size.pods * size.cards;
  }
  std::discrete_distribution<int> pick(frequencies.begin(), frequencies.end());
  std::exponential_distribution<double> gap(load * kCards / mean_cards / kMeanRunSeconds);
  std::exponential_distribution<double> run(1 / kMeanRunSeconds);
  std::vector<Member> members;
  double time = gap(random);
  for (int job = 0; time < kEndSeconds; ++job) {
    const Size& size = kSizes[pick(random)];
    members.insert(members.end(), size.pods, {size, job, time, run(random)});
    time += gap(random);
  }
  return members;
}

// Ties go to the first node, which packs racks by luck if the nodes are listed rack by rack.
v1::Changes MakeRacks(bool in_order) {
  v1::Changes objects;
  for (int i = 0; i < kRacks * kNodesPerRack; ++i) {
    v1::Node& node = *objects.add_nodes() =
        MakeNode({absl::StrCat("n", i), 96'000, 786'432, kCardsPerNode, "H100"});
    (*node.mutable_metadata()->mutable_labels())["rack"] =
        absl::StrCat(in_order ? i / kNodesPerRack : i % kRacks);
  }
  return objects;
}

v1::Pod PodOf(const Member& member) {
  const int cards = member.size.cards;
  v1::Pod pod =
      MakePod({"p", int64_t{8000} * cards, int64_t{65'536} * cards, cards, kMilliPerCard});
  if (member.size.pods == 1) return pod;
  pod.mutable_metadata()->mutable_annotations()->insert(
      {{"berth.dev/gang", absl::StrCat("g", member.job)},
       {"berth.dev/gang-size", absl::StrCat(member.size.pods)},
       {"kueue.x-k8s.io/podset-required-topology", "rack"}});
  return pod;
}

void Play(bool in_order, std::vector<Member>& members) {
  const std::unique_ptr<Engine> engine = *Engine::Create({});
  ABSL_CHECK(engine->Load(MakeRacks(in_order), absl::UnixEpoch()).empty());
  LiveDriver driver(*engine);
  using Departure = std::pair<double, int>;
  std::priority_queue<Departure, std::vector<Departure>, std::greater<>> departures;
  for (int next = 0; next < std::ssize(members);) {
    const double time =
        std::min(members[next].arrival, departures.empty() ? kEndSeconds : departures.top().first);
    const absl::Time now = absl::UnixEpoch() + absl::Seconds(time);
    for (; !departures.empty() && departures.top().first == time; departures.pop())
      driver.Depart(departures.top().second, now);
    for (; next < std::ssize(members) && members[next].arrival == time; ++next)
      ABSL_CHECK_OK(driver.Arrive(next, PodOf(members[next]), now));
    ABSL_CHECK_OK(driver.Settle(now));
    for (const auto& [number, node, rule] : driver.TakeChanges()) {
      members[number].start = time;
      departures.emplace(time + members[number].run, number);
    }
  }
}

// A job that has not started by the end counts with its wait so far.
void BM_RackGangs(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) {
    // For lone pods, and for gangs.
    double waits[2] = {};
    double jobs[2] = {};
    double card_seconds = 0;
    for (int seed = 1; seed <= kSeeds; ++seed) {
      std::vector<Member> members = MakeTrace(seed, state.range(0) / 100.0);
      Play(state.range(1) != 0, members);
      for (const auto& [size, job, arrival, run, start] : members) {
        card_seconds +=
            size.cards *
            std::max(std::min(start + run, kEndSeconds) - std::max(start, kWarmUpSeconds), 0.0);
        if (arrival < kWarmUpSeconds) continue;
        waits[size.pods > 1 ? 1 : 0] += (start - arrival) / size.pods;
        jobs[size.pods > 1 ? 1 : 0] += 1.0 / size.pods;
      }
    }
    state.counters["pod_wait_s"] = waits[0] / jobs[0];
    state.counters["gang_wait_s"] = waits[1] / jobs[1];
    state.counters["allocated_percent"] =
        100 * card_seconds / (kSeeds * kCards * (kEndSeconds - kWarmUpSeconds));
  }
}
BENCHMARK(BM_RackGangs)
    ->ArgNames({"load", "in_order"})
    ->ArgsProduct({{70, 80}, {0, 1}})
    ->Iterations(1)
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace berth
