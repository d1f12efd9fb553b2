#include "sim/simulation.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <thread>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "sim/arrivals.h"
#include "sim/replay.h"
#include "sim/timed_replay.h"
#include "sim/timeline.h"
#include "sim/trace_engine.h"
#include "sim/wait_figures.h"

namespace berth {
namespace {

constexpr double kMaxLoad = 100;
constexpr int kMaxSeeds = 1000;
constexpr int kMaxArrivals = 2'000'000;

// Joins the progress of runs on several threads.
class ProgressMeter {
 public:
  ProgressMeter(int runs, std::function<void(const SimulationProgress&)> report)
      : report_(std::move(report)), fractions_(runs) {}

  void Update(int run, double fraction, const v1::SimulationRun* finished = nullptr) {
    if (!report_) return;
    const absl::MutexLock lock(mutex_);
    fractions_[run] = fraction;
    if (finished != nullptr) ++finished_runs_;
    const int runs = static_cast<int>(fractions_.size());
    report_({.fraction_done = std::reduce(fractions_.begin(), fractions_.end()) / runs,
             .finished_runs = finished_runs_,
             .total_runs = runs,
             .just_finished = finished});
  }

 private:
  const std::function<void(const SimulationProgress&)> report_;
  absl::Mutex mutex_;
  std::vector<double> fractions_ ABSL_GUARDED_BY(mutex_);
  int finished_runs_ ABSL_GUARDED_BY(mutex_) = 0;
};

absl::Status CheckInput(const std::vector<TraceNode>& nodes, const SimulationOptions& options) {
  if (CapacityGpuMilli(nodes) == 0) {
    return absl::InvalidArgumentError("no node has a GPU, so there is no allocation to measure");
  }
  if (options.load &&
      (std::isnan(*options.load) || *options.load <= 0 || *options.load > kMaxLoad)) {
    return absl::InvalidArgumentError(absl::StrCat("the load must be above 0 and at most ",
                                                   kMaxLoad, "; 1.3 asks for 130% of the GPUs"));
  }
  if (options.seeds < 1 || options.seeds > kMaxSeeds) {
    return absl::InvalidArgumentError(absl::StrCat("seeds must be from 1 to ", kMaxSeeds));
  }
  return absl::OkStatus();
}

absl::StatusOr<ReplayResult> RunOnce(const std::vector<TraceNode>& nodes,
                                     const std::vector<TracePod>& pods,
                                     const SimulationOptions& options, int run,
                                     ProgressMeter& meter) {
  const int seed = run + 1;
  const absl::StatusOr<std::vector<TracePod>> arrivals =
      options.load ? DrawArrivals(pods, std::llround(*options.load * CapacityGpuMilli(nodes)), seed)
                   : pods;
  if (!arrivals.ok()) return arrivals.status();
  absl::StatusOr<ReplayResult> result =
      Replay(options.config, nodes, *arrivals, options.samples,
             [&](double fraction) { meter.Update(run, fraction); });
  if (!result.ok()) return result;
  if (options.load) result->figures.set_seed(seed);
  // Only the first run's placements are reported, and the others' would pile up.
  if (run > 0) result->placements = std::vector<TracePlacement>();
  meter.Update(run, 1, &result->figures);
  return result;
}

void ForEachInParallel(int count, int threads, absl::FunctionRef<void(int)> work) {
  std::atomic<int> next = 0;
  std::vector<std::jthread> workers(std::clamp(threads, 1, count));
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      for (int i = next++; i < count; i = next++) work(i);
    });
  }
}

v1::Statistic Summarise(const std::vector<double>& values) {
  v1::Statistic statistic;
  statistic.set_runs(static_cast<int>(values.size()));
  statistic.set_mean(std::accumulate(values.begin(), values.end(), 0.0) / values.size());
  statistic.set_min(std::ranges::min(values));
  statistic.set_max(std::ranges::max(values));
  if (values.size() > 1) {
    double squares = 0;
    for (const double value : values) squares += std::pow(value - statistic.mean(), 2);
    statistic.set_standard_deviation(std::sqrt(squares / (values.size() - 1)));
  }
  return statistic;
}

void AddStatistics(v1::Simulation& report) {
  std::vector<double> at_100;
  std::vector<double> at_first_refusal;
  std::vector<double> at_end;
  std::vector<double> placed;
  std::vector<double> refused;
  for (const v1::SimulationRun& run : report.runs()) {
    if (run.has_allocation_at_100()) at_100.push_back(run.allocation_at_100());
    if (run.has_allocation_at_first_refusal()) {
      at_first_refusal.push_back(run.allocation_at_first_refusal());
    }
    at_end.push_back(run.final_allocation());
    placed.push_back(run.pods_placed());
    refused.push_back(run.pods_refused());
  }
  if (!at_100.empty()) *report.mutable_allocation_at_100() = Summarise(at_100);
  if (!at_first_refusal.empty()) {
    *report.mutable_allocation_at_first_refusal() = Summarise(at_first_refusal);
  }
  *report.mutable_final_allocation() = Summarise(at_end);
  *report.mutable_pods_placed() = Summarise(placed);
  *report.mutable_pods_refused() = Summarise(refused);
}

absl::Status CheckDepartures(const SimulationOptions& options, const DepartureOptions& departures) {
  if (!options.load) return absl::InvalidArgumentError("departures need a load");
  if (departures.arrivals < 1 || departures.arrivals > kMaxArrivals) {
    return absl::InvalidArgumentError(absl::StrCat("arrivals must be from 1 to ", kMaxArrivals));
  }
  if (std::isnan(departures.max_hours) || departures.max_hours <= 0) {
    return absl::InvalidArgumentError("the longest duration must be above 0 hours");
  }
  return absl::OkStatus();
}

// Returns how many were cut.
int CutDurations(double max_seconds, std::vector<TimedPod>& pods) {
  int cut = 0;
  for (TimedPod& pod : pods) {
    if (static_cast<double>(pod.seconds) <= max_seconds) continue;
    pod.seconds = std::llround(max_seconds);
    ++cut;
  }
  return cut;
}

absl::StatusOr<TimedReplayResult> RunOverTime(const std::vector<TraceNode>& nodes,
                                              const std::vector<TimedPod>& pods,
                                              const SimulationOptions& options, int arrivals,
                                              int run, ProgressMeter& meter) {
  const int seed = run + 1;
  const absl::StatusOr<std::vector<Arrival>> timeline =
      DrawTimeline(pods, std::llround(*options.load * CapacityGpuMilli(nodes)), arrivals, seed);
  if (!timeline.ok()) return timeline.status();
  const int64_t warm_up_end = (*timeline)[timeline->size() - arrivals + arrivals / 3].time;
  absl::StatusOr<TimedReplayResult> result =
      ReplayOverTime(options.config, nodes, *timeline, warm_up_end, options.samples,
                     [&](double fraction) { meter.Update(run, fraction); });
  if (!result.ok()) return result;
  v1::SimulationRun finished;
  finished.set_seed(seed);
  finished.set_final_allocation(result->final_allocation);
  meter.Update(run, 1, &finished);
  return result;
}

}  // namespace

absl::StatusOr<SimulationResult> Simulate(const std::vector<TraceNode>& nodes,
                                          const std::vector<TracePod>& pods,
                                          const SimulationOptions& options) {
  if (absl::Status status = CheckInput(nodes, options); !status.ok()) return status;
  const int run_count = options.load ? options.seeds : 1;
  ProgressMeter meter(run_count, options.on_progress);
  std::vector<absl::StatusOr<ReplayResult>> runs(run_count);
  ForEachInParallel(run_count, options.threads,
                    [&](int run) { runs[run] = RunOnce(nodes, pods, options, run, meter); });

  v1::Simulation report;
  std::vector<Samples> samples;
  for (const absl::StatusOr<ReplayResult>& run : runs) {
    if (!run.ok()) return run.status();
    *report.add_runs() = run->figures;
    samples.push_back(run->samples);
  }
  *report.mutable_samples() = AverageSamples(samples);
  report.set_policy(runs[0]->policy);
  if (options.load) report.set_load(*options.load);
  report.set_nodes(static_cast<int>(nodes.size()));
  report.set_gpus(static_cast<int>(CapacityGpuMilli(nodes) / kMilliPerCard));
  AddStatistics(report);
  return SimulationResult{std::move(report), std::move(runs[0]->placements)};
}

absl::StatusOr<v1::Departures> SimulateDepartures(const std::vector<TraceNode>& nodes,
                                                  std::vector<TimedPod> pods,
                                                  const SimulationOptions& options,
                                                  const DepartureOptions& departures) {
  if (absl::Status status = CheckInput(nodes, options); !status.ok()) return status;
  if (absl::Status status = CheckDepartures(options, departures); !status.ok()) return status;
  absl::StatusOr<std::string> policy = NodePolicy(options.config);
  if (!policy.ok()) return policy.status();
  v1::Departures report;
  report.set_policy(*std::move(policy));
  report.set_load(*options.load);
  report.set_nodes(static_cast<int>(nodes.size()));
  report.set_gpus(static_cast<int>(CapacityGpuMilli(nodes) / kMilliPerCard));
  report.set_pods_cut(CutDurations(departures.max_hours * kSecondsPerHour, pods));

  ProgressMeter meter(options.seeds, options.on_progress);
  std::vector<absl::StatusOr<TimedReplayResult>> runs(options.seeds);
  ForEachInParallel(options.seeds, options.threads, [&](int run) {
    runs[run] = RunOverTime(nodes, pods, options, departures.arrivals, run, meter);
  });

  WaitsBySize waits;
  WaitsBySize warm_up_waits;
  std::vector<double> allocations;
  std::vector<double> hours;
  std::vector<Samples> samples;
  for (const absl::StatusOr<TimedReplayResult>& run : runs) {
    if (!run.ok()) return run.status();
    allocations.push_back(run->mean_allocation);
    hours.push_back(run->measured_seconds / kSecondsPerHour);
    samples.push_back(run->samples);
    waits.Merge(run->waits);
    warm_up_waits.Merge(run->warm_up_waits);
  }
  report.mutable_allocation_by_seed()->Assign(allocations.begin(), allocations.end());
  report.set_mean_allocation(Summarise(allocations).mean());
  report.set_measured_hours(Summarise(hours).mean());
  for (v1::WaitFigures& figures : waits.Figures()) *report.add_waits() = std::move(figures);
  if (const auto total = warm_up_waits.Total()) *report.mutable_warm_up_waits() = *total;
  *report.mutable_samples() = AverageSamples(samples);
  return report;
}

}  // namespace berth
