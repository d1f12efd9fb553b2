#ifndef BERTH_BENCH_PLACEMENT_STOPWATCH_H_
#define BERTH_BENCH_PLACEMENT_STOPWATCH_H_

#include <chrono>

namespace berth {

double SecondsFor(auto work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace berth

#endif  // BERTH_BENCH_PLACEMENT_STOPWATCH_H_
