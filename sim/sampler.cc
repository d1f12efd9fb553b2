#include "sim/sampler.h"

#include <limits>
#include <optional>
#include <utility>

#include "core/inspector.h"

namespace berth {
namespace {

v1::Sample Measure(Engine& engine, absl::Time now) {
  const v1::OverviewResponse overview = Inspector(engine).Overview({}, now).value();
  double cards = 0;
  double used = 0;
  double stranded = 0;
  for (const v1::ModelUse& model : overview.models()) {
    cards += model.cards();
    used += model.used_cards();
    stranded += model.stranded_cards();
  }
  v1::Sample sample;
  sample.set_allocation(100 * used / cards);
  sample.set_stranded(100 * stranded / cards);
  for (const v1::PendingCount& count : overview.pending_counts()) {
    sample.set_waiting_pods(sample.waiting_pods() + count.pods());
  }
  return sample;
}

}  // namespace

void Sampler::Reach(double position, Engine& engine, absl::Time now) {
  std::optional<v1::Sample> state;
  while (samples_.size() < count_) {
    const double next = length_ * samples_.size() / (count_ - 1);
    if (next >= position) return;
    if (!state) state = Measure(engine, now);
    state->set_position(next);
    *samples_.Add() = *state;
  }
}

Samples Sampler::Finish(Engine& engine, absl::Time now) {
  Reach(std::numeric_limits<double>::infinity(), engine, now);
  return std::move(samples_);
}

Samples AverageSamples(const std::vector<Samples>& runs) {
  Samples means;
  for (int i = 0; i < runs.front().size(); ++i) {
    const auto mean_of = [&](double (v1::Sample::*figure)() const) {
      double total = 0;
      for (const Samples& run : runs) total += (run[i].*figure)();
      return total / runs.size();
    };
    v1::Sample& mean = *means.Add();
    mean.set_position(mean_of(&v1::Sample::position));
    mean.set_allocation(mean_of(&v1::Sample::allocation));
    mean.set_stranded(mean_of(&v1::Sample::stranded));
    mean.set_waiting_pods(mean_of(&v1::Sample::waiting_pods));
  }
  return means;
}

}  // namespace berth
