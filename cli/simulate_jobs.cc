#include "cli/simulate_jobs.h"

#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <format>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "cli/configuration.h"
#include "cli/output.h"
#include "cli/output_paths.h"
#include "cli/text.h"
#include "core/kube/annotations.h"
#include "manifest/trace.h"
#include "sim/job_simulation.h"
#include "web/report/report.h"

namespace berth {
namespace {

constexpr int kReportedSamples = 240;

absl::StatusOr<int64_t> ReadSeconds(std::string_view flag, std::string_view text) {
  const absl::Duration duration = ParseDuration(text).value_or(absl::InfiniteDuration());
  if (duration <= absl::Hours(24 * 366) && duration == absl::Trunc(duration, absl::Seconds(1)))
    return absl::ToInt64Seconds(duration);
  return absl::InvalidArgumentError(std::format(
      "{}: \"{}\" is not a duration of whole seconds, up to a year; write one such as 90s or 1h",
      flag, text));
}

// A terminal's line is rewritten. A log gets a line for each quarter.
void ShowProgress(double fraction, int& quarters_shown) {
  if (isatty(STDERR_FILENO) != 0) {
    absl::FPrintF(stderr, "%ssimulating: %.0f%%", kEraseLine, 100 * fraction);
    return;
  }
  const auto quarters = static_cast<int>(4 * fraction);
  if (std::exchange(quarters_shown, quarters) < quarters)
    absl::FPrintF(stderr, "simulating: %.0f%%\n", 100 * fraction);
}

std::string Minutes(double minutes, int jobs) {
  return jobs == 0 ? "-" : std::format("{:.1f} min", minutes);
}

std::string MeanDelay(const v1::JobFigures& figures) {
  return Minutes(figures.mean_delay_minutes(), figures.jobs() - figures.unfinished_jobs());
}

std::string LargeDelay(const v1::JobFigures& figures) {
  return Minutes(figures.large_mean_delay_minutes(), figures.large_jobs());
}

TableRow RowOf(const std::string& name, int nodes, const v1::JobFigures& figures) {
  return {name,
          absl::StrCat(nodes),
          absl::StrCat(figures.jobs()),
          MeanDelay(figures),
          LargeDelay(figures),
          std::format("{:.2f}%", figures.lost_percent()),
          absl::StrCat(figures.evictions())};
}

std::string FormatJobs(const v1::JobSimulation& report) {
  const v1::JobFigures& total = report.total();
  std::vector<TableRow> rows = {{"QUEUE", "NODES", "JOBS", "MEAN DELAY", "8+ GPUS", "WORK LOST",
                                 "EVICTIONS", "DELAY ALONE", "8+ GPUS ALONE"}};
  for (const v1::JobSimulation::Queue& queue : report.queues()) {
    TableRow& row = rows.emplace_back(RowOf(queue.name(), queue.nodes(), queue.shared()));
    row.push_back(queue.has_alone() ? MeanDelay(queue.alone()) : "does not fit");
    row.push_back(LargeDelay(queue.alone()));
    if (queue.is_worse_off()) row.emplace_back("worse off");
  }
  rows.push_back(RowOf("all", report.nodes(), total));
  std::string text = std::format(
      "{} of {} on {} with {}.\n\n{}\nQueues worse off than alone on their own nodes: {}.\n"
      "Evictions that moved a job, or let another queue borrow: {}.\n",
      Counted(total.jobs(), "job"), Counted(report.queues_size(), "queue"),
      Counted(report.nodes(), "node"), Counted(report.gpus(), "GPU"), FormatTable(rows),
      report.queues_worse_off(), total.moves());
  if (total.unfinished_jobs() > 0) {
    absl::StrAppend(&text,
                    "Jobs that could never finish under these settings, and are in no mean: ",
                    total.unfinished_jobs(), ".\n");
  }
  return text;
}

}  // namespace

Flag SimulateJobsMode::Declare(Flags& flags) {
  const Flag jobs = flags.Add("--jobs", "CSV", &jobs_file_,
                              "Replay gangs of several queues in place of pods. Columns: name, "
                              "queue, submit_time, duration, pods, num_gpu");
  const Flag queues =
      flags.Add("--queues", "CSV", &queues_file_,
                "Columns: queue, nodes. The cluster has the sum of these nodes, of 8 GPUs each");
  jobs.Needs(queues.Needs(jobs));
  flags
      .Add("--checkpoint", "DURATION", &checkpoint_,
           "How often every job saves its work. The default is 1h, and 0 is never")
      .Needs(jobs);
  flags
      .Add("--restart", "DURATION", &restart_,
           "How long an evicted job does no work when it starts again. The default is 60s")
      .Needs(jobs);
  flags.Add("--runs", "FILE", &runs_file_, "Write job,start,end,nodes for each time that a job ran")
      .Needs(jobs);
  return jobs;
}

absl::Status SimulateJobsMode::Run(const CommonFlags& common,
                                   const std::optional<std::string>& report_file) const {
  const absl::StatusOr<int64_t> interval = ReadSeconds("--checkpoint", checkpoint_);
  if (!interval.ok()) return interval.status();
  const absl::StatusOr<int64_t> restart = ReadSeconds("--restart", restart_);
  if (!restart.ok()) return restart.status();
  const absl::StatusOr<v1::Config> config = ReadConfig(common);
  if (!config.ok()) return config.status();
  const absl::StatusOr<std::vector<TraceQueue>> queues = ReadTraceQueues(queues_file_);
  if (!queues.ok()) return queues.status();
  const absl::StatusOr<std::vector<TraceJob>> jobs = ReadTraceJobs(jobs_file_, *queues);
  if (!jobs.ok()) return jobs.status();
  if (absl::Status status =
          CheckOutputPaths({{"--runs", runs_file_}, {"--report", report_file}},
                           {{"--jobs", jobs_file_}, {"--queues", queues_file_}}, common);
      !status.ok())
    return status;

  int quarters_shown = 0;
  const absl::StatusOr<JobSimulationResult> result =
      SimulateJobs(*queues, *jobs,
                   {.config = *config,
                    .checkpoints = {*interval, *restart},
                    .samples = report_file ? kReportedSamples : 0,
                    .on_progress = [&](double done) { ShowProgress(done, quarters_shown); }});
  if (isatty(STDERR_FILENO) != 0) std::fputs(kEraseLine, stderr);
  if (!result.ok()) return result.status();
  absl::Status status = common.json ? PrintJson(result->report) : Print(FormatJobs(result->report));
  if (runs_file_) status.Update(WriteFile(*runs_file_, RunsCsv(result->runs)));
  if (report_file)
    status.Update(WriteFile(*report_file, RenderJobReport(result->report, jobs_file_)));
  return status;
}

}  // namespace berth
