#include "sim/job_simulation.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "manifest/csv_cell.h"
#include "sim/trace_objects.h"

namespace berth {
namespace {

using Jobs = std::vector<const TraceJob*>;
using Runs = std::vector<const JobRun*>;

constexpr int kLargeJobCards = 8;
constexpr double kWorseOffMinutes = 1;
constexpr double kSecondsPerDay = 86'400;

Runs Addresses(const std::vector<JobRun>& runs) {
  Runs addresses;
  addresses.reserve(runs.size());
  for (const JobRun& run : runs) addresses.push_back(&run);
  return addresses;
}

v1::JobFigures Measure(const Jobs& jobs, const Runs& runs) {
  v1::JobFigures figures;
  double work = 0;
  for (const TraceJob* job : jobs) work += static_cast<double>(job->duration) * job->cards();
  int finished = 0;
  double delay = 0;
  double large_delay = 0;
  double lost = 0;
  for (const JobRun* run : runs) {
    const TraceJob& job = *run->job;
    if (run->was_evicted) {
      lost += static_cast<double>(run->lost_seconds) * job.cards();
      figures.set_evictions(figures.evictions() + 1);
      figures.set_moves(figures.moves() + (run->was_moved ? 1 : 0));
      continue;
    }
    const double minutes = (run->end - job.submit_time - job.duration) / 60.0;
    ++finished;
    delay += minutes;
    if (job.cards() < kLargeJobCards) continue;
    figures.set_large_jobs(figures.large_jobs() + 1);
    large_delay += minutes;
  }
  figures.set_jobs(std::ssize(jobs));
  figures.set_unfinished_jobs(figures.jobs() - finished);
  figures.set_mean_delay_minutes(delay / std::max(finished, 1));
  figures.set_large_mean_delay_minutes(large_delay / std::max(figures.large_jobs(), 1));
  figures.set_lost_percent(100 * lost / std::max(work, 1.0));
  return figures;
}

// Means over equal spans, from the first submission to the last.
void AddSamples(const std::vector<TraceJob>& jobs, const std::vector<JobRun>& runs, int count,
                v1::JobSimulation& report) {
  const auto [first, last] = std::ranges::minmax_element(jobs, {}, &TraceJob::submit_time);
  const int64_t origin = first->submit_time;
  const double span = std::max<double>(last->submit_time - origin, 1) / count;
  std::vector<double> cards(count);
  std::vector<double> waiting(count);
  const auto add = [&](int64_t from, int64_t until, double amount, std::vector<double>& means) {
    const double low = (from - origin) / span;
    const double high = std::min<double>((until - origin) / span, count);
    for (auto i = static_cast<int64_t>(low); i < high; ++i)
      means[i] += amount * (std::min<double>(high, i + 1) - std::max<double>(low, i));
  };
  absl::flat_hash_map<const TraceJob*, int64_t> waits_since;
  for (const TraceJob& job : jobs) waits_since[&job] = job.submit_time;
  for (const JobRun& run : runs) {
    add(run.start, run.end, run.job->cards(), cards);
    add(std::exchange(waits_since[run.job], run.end), run.start, 1, waiting);
  }
  for (int i = 0; i < count; ++i) {
    v1::JobSimulation::Sample& sample = *report.add_samples();
    sample.set_days((i + 0.5) * span / kSecondsPerDay);
    sample.set_allocation(100 * cards[i] / report.gpus());
    sample.set_waiting_jobs(waiting[i]);
  }
}

v1::Config SharedConfig(v1::Config config, const std::vector<TraceQueue>& queues) {
  for (const TraceQueue& queue : queues) {
    auto& deserved = *(*config.mutable_queues())[queue.name].mutable_deserved();
    if (deserved.empty())
      deserved[kCardCountResource].set_value(absl::StrCat(queue.nodes * kCardsPerNode));
  }
  return config;
}

// With no other queue, no share or limit means anything. Nor does it reserve room or move pods, so
// that any job that fits starts, as it would on a plain cluster of the team's own.
v1::Config AloneConfig(v1::Config config, const TraceQueue& queue) {
  config.clear_queues();
  config.set_moves_per_minute(0);
  config.mutable_hold_room_after()->set_seconds(static_cast<int64_t>(365 * kSecondsPerDay));
  return SharedConfig(std::move(config), {queue});
}

}  // namespace

absl::StatusOr<JobSimulationResult> SimulateJobs(const std::vector<TraceQueue>& queues,
                                                 const std::vector<TraceJob>& jobs,
                                                 const JobSimulationOptions& options) {
  Jobs all;
  all.reserve(jobs.size());
  std::vector<Jobs> jobs_by_queue(queues.size());
  for (const TraceJob& job : jobs) {
    all.push_back(&job);
    jobs_by_queue[job.queue].push_back(&job);
  }
  size_t played = 0;
  const auto replay = [&](const v1::Config& config, int nodes, const Jobs& some) {
    auto runs = ReplayJobs(config, nodes, queues, some, options.checkpoints, [&](size_t come) {
      if (options.on_progress) options.on_progress((played + come) / (2.0 * jobs.size()));
    });
    played += some.size();
    return runs;
  };

  v1::JobSimulation report;
  for (const TraceQueue& queue : queues) report.set_nodes(report.nodes() + queue.nodes);
  report.set_gpus(report.nodes() * kCardsPerNode);
  auto shared = replay(SharedConfig(options.config, queues), report.nodes(), all);
  if (!shared.ok()) return shared.status();
  *report.mutable_total() = Measure(all, Addresses(*shared));
  if (options.samples > 0) AddSamples(jobs, *shared, options.samples, report);
  std::vector<Runs> runs_by_queue(queues.size());
  for (const JobRun& run : *shared) runs_by_queue[run.job->queue].push_back(&run);

  for (size_t i = 0; i < queues.size(); ++i) {
    const TraceQueue& queue = queues[i];
    const Jobs& own = jobs_by_queue[i];
    v1::JobSimulation::Queue& entry = *report.add_queues();
    entry.set_name(queue.name);
    entry.set_nodes(queue.nodes);
    *entry.mutable_shared() = Measure(own, runs_by_queue[i]);
    if (std::ranges::any_of(own, [&](const auto* job) { return job->LeastNodes() > queue.nodes; }))
      continue;
    const auto alone = replay(AloneConfig(options.config, queue), queue.nodes, own);
    if (!alone.ok()) return alone.status();
    *entry.mutable_alone() = Measure(own, Addresses(*alone));
    entry.set_is_worse_off(entry.shared().unfinished_jobs() > entry.alone().unfinished_jobs() ||
                           entry.shared().mean_delay_minutes() >
                               entry.alone().mean_delay_minutes() + kWorseOffMinutes);
    report.set_queues_worse_off(report.queues_worse_off() + (entry.is_worse_off() ? 1 : 0));
  }
  return JobSimulationResult{std::move(report), *std::move(shared)};
}

std::string RunsCsv(const std::vector<JobRun>& runs) {
  std::string csv = "job,start,end,nodes\n";
  for (const JobRun& run : runs) {
    absl::StrAppend(&csv, TextCell(run.job->name), ",", run.start, ",", run.end, ",",
                    absl::StrJoin(run.nodes, "|"), "\n");
  }
  return csv;
}

}  // namespace berth
