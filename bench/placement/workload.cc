#include "bench/placement/workload.h"

#include <array>
#include <cstdint>
#include <cstdlib>
#include <random>

#include "absl/strings/str_cat.h"

namespace berth {
namespace {

std::vector<TracePod> MakeUpMix() {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the same mix each run.
  std::vector<TracePod> pods;
  for (int shape = 1; shape <= 150; ++shape) {
    TracePod pod{.cards = 1, .milli_per_card = kMilliPerCard};
    const uint64_t kind = random() % 10;
    if (kind == 0) {
      pod.cards = 0;
    } else if (kind <= 4) {
      pod.milli_per_card = 50 + 10 * static_cast<int>(random() % 80);
    } else if (kind == 5 && shape > 30) {
      pod.cards = 2 << random() % 3;
    }
    const int64_t size = pod.cards == 0 ? kMilliPerCard : pod.total_gpu_milli();
    pod.cpu_milli = size * static_cast<int64_t>(4 + random() % 9);
    pod.memory_mib = size * static_cast<int64_t>(16 + random() % 32);
    // A few shapes are common, and most are rare.
    pods.insert(pods.end(), 1500 / shape, pod);
  }
  return pods;
}

std::vector<TracePod> WithSmallPods(std::vector<TracePod> pods) {
  int64_t milli = 0;
  for (const TracePod& pod : pods) milli += pod.total_gpu_milli();
  for (int64_t i = std::ssize(pods); i < milli * 20 / 7200; ++i) {
    pods.push_back({.cpu_milli = 50 << i % 4, .memory_mib = 64 << i % 3});
  }
  return pods;
}

}  // namespace

std::vector<TraceNode> MakeFleet(int nodes) {
  const std::array<TraceNode, 4> kinds = {{{"", 96'000, 393'216, 8, "G2"},
                                           {"", 128'000, 786'432, 8, "G3"},
                                           {"", 128'000, 524'288, 8, "V100"},
                                           {"", 192'000, 917'504, 8, "A100"}}};
  std::vector<TraceNode> fleet;
  for (int i = 0; i < nodes; ++i) {
    fleet.push_back(kinds[i % kinds.size()]);
    fleet.back().name = absl::StrCat("node-", i);
  }
  return fleet;
}

std::string TraceFile(std::string_view name) {
  const char* folder = std::getenv("BERTH_TRACES");
  return folder == nullptr ? "" : absl::StrCat(folder, "/openb_", name, ".csv");
}

const std::vector<TracePod>& BenchmarkMix() {
  static const auto& mix = *new std::vector<TracePod>([] {
    const std::string trace = TraceFile("pod_list_default");
    return WithSmallPods(trace.empty() ? MakeUpMix() : ReadTracePods(trace).value());
  }());
  return mix;
}

}  // namespace berth
