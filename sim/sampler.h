#ifndef BERTH_SIM_SAMPLER_H_
#define BERTH_SIM_SAMPLER_H_

#include <vector>

#include "absl/time/time.h"
#include "berth/v1/simulation.pb.h"
#include "core/engine.h"

namespace berth {

using Samples = google::protobuf::RepeatedPtrField<v1::Sample>;

// Records an engine's state at evenly spaced positions of a run, such as times.
class Sampler {
 public:
  // Takes `count` samples, which is 0 or at least 2, from position 0 to `length`.
  Sampler(int count, double length) : count_(count), length_(length) {}

  // Call before the state changes at `position`. It records the current state for all samples due
  // before then.
  void Reach(double position, Engine& engine, absl::Time now);

  // Call at the end of the run. It records the final state for the remaining samples.
  Samples Finish(Engine& engine, absl::Time now);

 private:
  int count_;
  double length_;
  Samples samples_;
};

// The mean of each sample over the runs, which all have the same number.
Samples AverageSamples(const std::vector<Samples>& runs);

}  // namespace berth

#endif  // BERTH_SIM_SAMPLER_H_
