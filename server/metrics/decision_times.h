#ifndef BERTH_SERVER_METRICS_DECISION_TIMES_H_
#define BERTH_SERVER_METRICS_DECISION_TIMES_H_

#include <prometheus/histogram.h>
#include <prometheus/metric_family.h>
#include <prometheus/registry.h>

#include <chrono>
#include <vector>

namespace berth {

// A histogram of how long each kind of decision takes. All methods are thread-safe.
class DecisionTimes {
 public:
  enum class Kind { kFilter, kScore, kAllocate, kRound };

  DecisionTimes();

  void Record(Kind kind, std::chrono::duration<double> time);

  // Runs `decide`, records how long it took, and returns its result.
  auto Time(Kind kind, auto decide) {
    const auto start = std::chrono::steady_clock::now();
    auto result = decide();
    Record(kind, std::chrono::steady_clock::now() - start);
    return result;
  }

  std::vector<prometheus::MetricFamily> Collect() const { return registry_.Collect(); }

 private:
  prometheus::Registry registry_;
  // By kind.
  std::vector<prometheus::Histogram*> histograms_;
};

}  // namespace berth

#endif  // BERTH_SERVER_METRICS_DECISION_TIMES_H_
