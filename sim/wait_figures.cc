#include "sim/wait_figures.h"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <string>

#include "absl/strings/str_cat.h"

namespace berth {
namespace {

std::string SizeName(int cards, bool is_whole) {
  if (cards == 0) return "no GPU";
  if (cards == 1) return is_whole ? "1 GPU" : "part of a GPU";
  return absl::StrCat(cards, " GPUs");
}

// A percentile, by the nearest-rank method.
int64_t Percentile(const std::vector<int64_t>& sorted, size_t percent) {
  return sorted[(sorted.size() * percent + 99) / 100 - 1];
}

}  // namespace

void WaitsBySize::Add(const TracePod& pod, int64_t seconds, bool has_started) {
  Waits& waits = waits_[{pod.cards, pod.cards > 1 || pod.total_gpu_milli() == kMilliPerCard}];
  waits.seconds.push_back(seconds);
  if (!has_started) ++waits.still_waiting;
}

void WaitsBySize::Merge(const WaitsBySize& other) {
  for (const auto& [size, more] : other.waits_) {
    Waits& waits = waits_[size];
    waits.seconds.insert(waits.seconds.end(), more.seconds.begin(), more.seconds.end());
    waits.still_waiting += more.still_waiting;
  }
}

std::vector<v1::WaitFigures> WaitsBySize::Figures() const {
  std::vector<v1::WaitFigures> figures;
  for (const auto& [size, waits] : waits_) {
    std::vector<int64_t> sorted = waits.seconds;
    std::ranges::sort(sorted);
    v1::WaitFigures& row = figures.emplace_back();
    row.set_size(SizeName(size.first, size.second));
    row.set_pods(std::ssize(sorted));
    row.set_still_waiting(waits.still_waiting);
    row.set_mean_seconds(std::accumulate(sorted.begin(), sorted.end(), 0.0) / sorted.size());
    row.set_median_seconds(Percentile(sorted, 50));
    row.set_p99_seconds(Percentile(sorted, 99));
    row.set_max_seconds(sorted.back());
  }
  return figures;
}

}  // namespace berth
