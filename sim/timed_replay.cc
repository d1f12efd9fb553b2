#include "sim/timed_replay.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <queue>
#include <utility>

#include "sim/live_driver.h"
#include "sim/replay.h"
#include "sim/trace_engine.h"
#include "sim/trace_objects.h"

namespace berth {
namespace {

constexpr int kArrivalsPerReport = 256;

// When each pod started, if it did.
using Starts = std::vector<std::optional<int64_t>>;

absl::StatusOr<Starts> Play(const std::vector<Arrival>& timeline, int64_t warm_up_end,
                            Engine& engine, Sampler& sampler,
                            absl::FunctionRef<void(double)> on_progress) {
  // A time and a pod's number.
  using Departure = std::pair<int64_t, int>;
  std::priority_queue<Departure, std::vector<Departure>, std::greater<>> departures;
  LiveDriver driver(engine);
  Starts starts(timeline.size());
  const int count = static_cast<int>(timeline.size());
  for (int next = 0; next < count;) {
    const int64_t second = departures.empty()
                               ? timeline[next].time
                               : std::min(timeline[next].time, departures.top().first);
    const absl::Time now = absl::FromUnixSeconds(second);
    sampler.Reach((second - warm_up_end) / kSecondsPerHour, engine, now);
    for (; !departures.empty() && departures.top().first == second; departures.pop()) {
      driver.Depart(departures.top().second, now);
    }
    absl::Status status;
    for (; next < count && timeline[next].time == second; ++next) {
      if (next % kArrivalsPerReport == 0) on_progress(static_cast<double>(next) / count);
      status.Update(driver.Arrive(next, MakePod(*timeline[next].pod), now));
    }
    status.Update(driver.Settle(now));
    if (!status.ok()) return status;
    for (const auto& [number, node, rule] : driver.TakeChanges()) {
      // A pod that moves has no state, and its replacement ends when it would have.
      if (starts[number]) continue;
      starts[number] = second;
      departures.emplace(second + timeline[number].duration, number);
    }
  }
  return starts;
}

TimedReplayResult Measure(const std::vector<Arrival>& timeline, const Starts& starts,
                          int64_t warm_up_end, int64_t capacity_gpu_milli) {
  const int64_t end = timeline.back().time + 1;
  TimedReplayResult result{.measured_seconds = end - warm_up_end};
  for (size_t i = 0; i < timeline.size(); ++i) {
    const Arrival& arrival = timeline[i];
    const int64_t waited_until = starts[i].value_or(end);
    if (arrival.time >= warm_up_end || waited_until > warm_up_end) {
      WaitsBySize& waits = arrival.time >= warm_up_end ? result.waits : result.warm_up_waits;
      waits.Add(*arrival.pod, waited_until - arrival.time, starts[i].has_value());
    }
    if (!starts[i]) continue;
    const double percent = 100.0 * arrival.pod->total_gpu_milli() / capacity_gpu_milli;
    const int64_t from = std::max(*starts[i], warm_up_end);
    const int64_t until = std::min(*starts[i] + arrival.duration, end);
    if (until > from) result.mean_allocation += percent * (until - from) / result.measured_seconds;
    if (until == end) result.final_allocation += percent;
  }
  return result;
}

}  // namespace

absl::StatusOr<TimedReplayResult> ReplayOverTime(const v1::Config& config,
                                                 const std::vector<TraceNode>& nodes,
                                                 const std::vector<Arrival>& timeline,
                                                 int64_t warm_up_end, int samples,
                                                 absl::FunctionRef<void(double)> on_progress) {
  const absl::StatusOr<std::unique_ptr<Engine>> engine = StartEngine(config, nodes);
  if (!engine.ok()) return engine.status();
  const int64_t last_second = timeline.back().time;
  Sampler sampler(samples, (last_second - warm_up_end) / kSecondsPerHour);
  const absl::StatusOr<Starts> starts = Play(timeline, warm_up_end, **engine, sampler, on_progress);
  if (!starts.ok()) return starts.status();
  TimedReplayResult result = Measure(timeline, *starts, warm_up_end, CapacityGpuMilli(nodes));
  result.samples = sampler.Finish(**engine, absl::FromUnixSeconds(last_second));
  return result;
}

}  // namespace berth
