#ifndef BERTH_BENCH_PLACEMENT_STOPWATCH_H_
#define BERTH_BENCH_PLACEMENT_STOPWATCH_H_

#include <algorithm>
#include <chrono>
#include <vector>

namespace berth {

double SecondsFor(auto work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double Percentile(std::vector<double> values, size_t percent) {
  std::ranges::sort(values);
  return values[values.size() * percent / 100];
}

}  // namespace berth

#endif  // BERTH_BENCH_PLACEMENT_STOPWATCH_H_
