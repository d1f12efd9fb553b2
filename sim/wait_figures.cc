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
  for (const auto& [size, more] : other.waits_) waits_[size].Merge(more);
}

std::vector<v1::WaitFigures> WaitsBySize::Figures() const {
  std::vector<v1::WaitFigures> figures;
  figures.reserve(waits_.size());
  for (const auto& [size, waits] : waits_)
    figures.emplace_back(waits.Figures()).set_size(SizeName(size.first, size.second));
  return figures;
}

std::optional<v1::WaitFigures> WaitsBySize::Total() const {
  if (waits_.empty()) return std::nullopt;
  Waits all;
  for (const auto& [size, waits] : waits_) all.Merge(waits);
  return all.Figures();
}

void WaitsBySize::Waits::Merge(const Waits& other) {
  seconds.insert(seconds.end(), other.seconds.begin(), other.seconds.end());
  still_waiting += other.still_waiting;
}

v1::WaitFigures WaitsBySize::Waits::Figures() const {
  std::vector<int64_t> sorted = seconds;
  std::ranges::sort(sorted);
  v1::WaitFigures row;
  row.set_pods(std::ssize(sorted));
  row.set_still_waiting(still_waiting);
  row.set_mean_seconds(std::accumulate(sorted.begin(), sorted.end(), 0.0) / sorted.size());
  row.set_median_seconds(Percentile(sorted, 50));
  row.set_p99_seconds(Percentile(sorted, 99));
  row.set_max_seconds(sorted.back());
  return row;
}

}  // namespace berth
