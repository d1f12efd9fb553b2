#include "server/metrics/decision_times.h"

#include <cstddef>

namespace berth {

DecisionTimes::DecisionTimes() {
  // A placement takes microseconds, and a scheduling cycle with thousands of pending pods may take
  // seconds.
  const prometheus::Histogram::BucketBoundaries seconds = {1e-5, 2.5e-5, 5e-5, 1e-4, 2.5e-4, 5e-4,
                                                           1e-3, 2.5e-3, 5e-3, 0.01, 0.025,  0.05,
                                                           0.1,  0.25,   0.5,  1,    2.5,    10};
  auto& family =
      prometheus::BuildHistogram()
          .Name("berth_decision_duration_seconds")
          .Help(
              "Time to answer a call, with its wait for the engine, or to run a scheduling cycle.")
          .Register(registry_);
  for (const char* kind : {"filter", "score", "allocate", "round"}) {
    histograms_.push_back(&family.Add({{"kind", kind}}, seconds));
  }
}

void DecisionTimes::Record(Kind kind, std::chrono::duration<double> time) {
  histograms_[static_cast<size_t>(kind)]->Observe(time.count());
}

}  // namespace berth
