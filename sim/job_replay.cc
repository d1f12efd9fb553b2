#include "sim/job_replay.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <optional>
#include <utility>

#include "absl/container/btree_set.h"
#include "absl/strings/str_cat.h"
#include "core/kube/berth_annotations.h"
#include "sim/live_driver.h"
#include "sim/trace_engine.h"
#include "sim/trace_objects.h"

namespace berth {
namespace {

constexpr int64_t kNever = std::numeric_limits<int64_t>::max();
constexpr size_t kJobsPerReport = 512;
// Jobs that have not started in an empty cluster after so many seconds never will.
constexpr int64_t kPatience = 3600;
// So that only cards run short.
constexpr int64_t kCpuMilliPerCard = 1000;
constexpr int64_t kMemoryMibPerCard = 1024;

class JobReplay {
 public:
  JobReplay(Engine& engine, const std::vector<TraceQueue>& queues,
            const std::vector<const TraceJob*>& jobs, Checkpoints checkpoints)
      : driver_(engine), queues_(queues), checkpoints_(checkpoints) {
    jobs_.reserve(jobs.size());
    for (const TraceJob* job : jobs) jobs_.push_back({job});
  }

  absl::StatusOr<std::vector<JobRun>> Play(absl::FunctionRef<void(size_t)> on_progress) && {
    size_t next = 0;
    int64_t next_cycle = kNever;
    int64_t last_change = 0;
    while (true) {
      const int64_t change = std::min(next < jobs_.size() ? jobs_[next].job->submit_time : kNever,
                                      ends_.empty() ? kNever : ends_.begin()->first);
      // Nothing comes to an idle cluster by waiting.
      if (ends_.empty() && next_cycle > last_change + kPatience) next_cycle = kNever;
      second_ = std::min(change, next_cycle);
      if (second_ == kNever) return std::move(runs_);
      if (second_ == change) last_change = second_;

      while (!ends_.empty() && ends_.begin()->first == second_) Finish(ends_.begin()->second);
      absl::Status status;
      for (; next < jobs_.size() && jobs_[next].job->submit_time == second_; ++next) {
        if (next % kJobsPerReport == 0) on_progress(next);
        status.Update(Submit(next));
      }
      status.Update(driver_.Settle(now()));
      if (!status.ok()) return status;
      for (LiveDriver::Change& pod : driver_.TakeChanges()) Note(std::move(pod));
      next_cycle = absl::ToUnixSeconds(driver_.NextCycle(now()));
    }
  }

 private:
  struct JobState {
    const TraceJob* job = nullptr;
    int first_pod = 0;
    // The seconds of work that it has saved.
    int64_t done = 0;
    // The time of no work with which its current or next run begins.
    int64_t restart = 0;
    // Of the pods that have started, until all have.
    std::vector<std::string> nodes;
    // Its position among the runs, while it runs.
    std::optional<size_t> run;
  };

  absl::Time now() const { return absl::FromUnixSeconds(second_); }

  v1::Pod PodOf(size_t number) const {
    const TraceJob& job = *jobs_[number].job;
    v1::Pod pod = MakePod({.name = job.name,
                           .cpu_milli = job.cards_per_pod * kCpuMilliPerCard,
                           .memory_mib = job.cards_per_pod * kMemoryMibPerCard,
                           .cards = job.cards_per_pod,
                           .milli_per_card = kMilliPerCard});
    auto& annotations = *pod.mutable_metadata()->mutable_annotations();
    annotations[kQueueName] = queues_[job.queue].name;
    if (checkpoints_.interval > 0)
      annotations[kCheckpointInterval] = absl::StrCat(checkpoints_.interval, "s");
    if (job.pods > 1) {
      annotations[kGang] = absl::StrCat("job-", number);
      annotations[kGangSize] = absl::StrCat(job.pods);
    }
    return pod;
  }

  absl::Status Submit(size_t number) {
    JobState& state = jobs_[number];
    state.first_pod = std::ssize(job_of_pod_);
    job_of_pod_.insert(job_of_pod_.end(), state.job->pods, number);
    const v1::Pod pod = PodOf(number);
    absl::Status status;
    for (int i = 0; i < state.job->pods; ++i)
      status.Update(driver_.Arrive(state.first_pod + i, pod, now()));
    return status;
  }

  // Ends the job's run now.
  JobRun& Stop(size_t number) {
    JobRun& run = runs_[*std::exchange(jobs_[number].run, std::nullopt)];
    ends_.erase({std::exchange(run.end, second_), number});
    return run;
  }

  void Finish(size_t number) {
    Stop(number);
    const JobState& state = jobs_[number];
    for (int i = 0; i < state.job->pods; ++i) driver_.Depart(state.first_pod + i, now());
  }

  void Note(LiveDriver::Change change) {
    const size_t number = job_of_pod_[change.number];
    JobState& state = jobs_[number];
    if (change.node.empty()) {
      // A gang is evicted whole, so its first pod stands for all.
      if (state.run) Evict(number, change.rule);
      return;
    }
    state.nodes.push_back(std::move(change.node));
    if (std::ssize(state.nodes) < state.job->pods) return;
    const int64_t end = second_ + state.restart + state.job->duration - state.done;
    state.run = runs_.size();
    runs_.push_back({state.job, second_, end, std::exchange(state.nodes, {})});
    ends_.emplace(end, number);
  }

  void Evict(size_t number, v1::Eviction::Rule rule) {
    JobState& state = jobs_[number];
    JobRun& run = Stop(number);
    const int64_t worked = std::max<int64_t>(run.end - run.start - state.restart, 0);
    const int64_t saved = checkpoints_.interval == 0 ? 0 : worked - worked % checkpoints_.interval;
    state.done += saved;
    state.restart = checkpoints_.restart;
    run.was_evicted = true;
    run.was_moved = rule == v1::Eviction::RULE_DEFRAG || rule == v1::Eviction::RULE_BALANCE;
    run.lost_seconds = run.end - run.start - saved + checkpoints_.restart;
  }

  LiveDriver driver_;
  const std::vector<TraceQueue>& queues_;
  const Checkpoints checkpoints_;
  int64_t second_ = 0;
  std::vector<JobState> jobs_;
  std::vector<size_t> job_of_pod_;
  // When each running job is to finish.
  absl::btree_set<std::pair<int64_t, size_t>> ends_;
  std::vector<JobRun> runs_;
};

}  // namespace

absl::StatusOr<std::vector<JobRun>> ReplayJobs(const v1::Config& config, int nodes,
                                               const std::vector<TraceQueue>& queues,
                                               std::vector<const TraceJob*> jobs,
                                               Checkpoints checkpoints,
                                               absl::FunctionRef<void(size_t)> on_progress) {
  std::vector<TraceNode> rows;
  rows.reserve(nodes);
  for (int i = 0; i < nodes; ++i) {
    rows.push_back({absl::StrCat("node-", i), kCardsPerNode * kCpuMilliPerCard * 4,
                    kCardsPerNode * kMemoryMibPerCard * 4, kCardsPerNode, "GPU"});
  }
  const absl::StatusOr<std::unique_ptr<Engine>> engine = StartEngine(config, rows);
  if (!engine.ok()) return engine.status();
  std::ranges::stable_sort(jobs, {}, &TraceJob::submit_time);
  return JobReplay(**engine, queues, jobs, checkpoints).Play(on_progress);
}

}  // namespace berth
