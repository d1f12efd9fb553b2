#include "sim/job_simulation.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"

namespace berth {
namespace {

constexpr int64_t kHour = 3600;
constexpr Checkpoints kHourly = {.interval = kHour, .restart = 60};

TEST(SimulateJobs, AnEvictedJobLosesWhatItHadNotSaved) {
  const std::vector<TraceQueue> queues = {{"owner", 1}, {"guest", 0}};
  const std::vector<TraceJob> jobs = {{"long", 1, 0, 3 * kHour, 1, 8},
                                      {"short", 0, kHour + 600, 1000, 1, 1}};
  const JobSimulationResult result = SimulateJobs(queues, jobs, {.checkpoints = kHourly}).value();
  EXPECT_EQ(RunsCsv(result.runs),
            "job,start,end,nodes\nlong,0,4200,node-0\nshort,4200,5200,node-0\n"
            "long,5200,12460,node-0\n");
  const v1::JobFigures& total = result.report.total();
  EXPECT_DOUBLE_EQ(total.large_mean_delay_minutes(), (600 + 1000 + 60) / 60.0);
  EXPECT_DOUBLE_EQ(total.mean_delay_minutes(), total.large_mean_delay_minutes() / 2);
  EXPECT_DOUBLE_EQ(total.lost_percent(), 100.0 * 8 * (600 + 60) / (kHour * 3 * 8 + 1000));
  EXPECT_EQ(total.evictions(), 1);
  EXPECT_TRUE(result.report.queues(0).has_alone());
  EXPECT_FALSE(result.report.queues(1).has_alone());
}

TEST(SimulateJobs, EndsThoughAJobCanNeverStart) {
  JobSimulationOptions options;
  (*(*options.config.mutable_queues())["q"].mutable_capability())["nvidia.com/gpu"].set_value("4");
  const std::vector<TraceJob> jobs = {{"large", 0, 0, 60, 1, 8}, {"small", 0, 1'000'000'000, 60}};
  const v1::JobSimulation report = SimulateJobs({{"q", 1}}, jobs, options).value().report;
  EXPECT_EQ(report.total().unfinished_jobs(), 1);
  EXPECT_EQ(report.queues_worse_off(), 1);
}

std::vector<TraceJob> DrawJobs(uint64_t seed, int queues) {
  std::mt19937_64 random(seed);
  std::vector<TraceJob> jobs(300);
  for (TraceJob& job : jobs) {
    job.name = absl::StrCat("j", &job - jobs.data());
    // The first queue asks for the most.
    job.queue = static_cast<int>(std::min(random() % queues, random() % queues));
    job.submit_time = static_cast<int64_t>(random() % (100 * kHour));
    job.duration = static_cast<int64_t>(random() % (random() % 3 == 0 ? 30 * kHour : kHour));
    job.cards_per_pod = random() % 2 == 0 ? 1 : 1 << random() % 4;
    job.pods = random() % 8 == 0 ? 2 : 1;
  }
  return jobs;
}

void ExpectNoNodeOverbooked(const std::vector<JobRun>& runs) {
  std::map<std::string, std::map<int64_t, int>> changes;
  for (const JobRun& run : runs) {
    EXPECT_EQ(std::ssize(run.nodes), run.job->pods);
    for (const std::string& node : run.nodes) {
      changes[node][run.start] += run.job->cards_per_pod;
      changes[node][run.end] -= run.job->cards_per_pod;
    }
  }
  for (const auto& [node, by_time] : changes) {
    int cards = 0;
    for (const auto& [time, change] : by_time) ASSERT_LE(cards += change, 8) << node << " " << time;
  }
}

void ExpectAllWorkDone(const TraceJob& job, const std::vector<JobRun>& runs) {
  int64_t left = job.duration;
  int64_t free_from = job.submit_time;
  int64_t restart = 0;
  for (const JobRun& run : runs) {
    if (run.job != &job) continue;
    EXPECT_GE(run.start, std::exchange(free_from, run.end)) << job.name;
    const int64_t worked = std::max<int64_t>(run.end - run.start - std::exchange(restart, 60), 0);
    left -= run.was_evicted ? worked / kHour * kHour : worked;
    if (run.was_moved) {
      EXPECT_LE(worked % kHour, 75 + 120) << job.name << " had not just saved";
    }
  }
  EXPECT_EQ(left, 0) << job.name;
}

TEST(SimulateJobs, EveryJobDoesAllItsWorkOnCardsOfItsOwn) {
  const std::vector<TraceQueue> queues = {{"a", 2}, {"b", 2}, {"c", 2}};
  int moves = 0;
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    SCOPED_TRACE(seed);
    const std::vector<TraceJob> jobs = DrawJobs(seed, std::ssize(queues));
    const JobSimulationResult result = SimulateJobs(queues, jobs, {.checkpoints = kHourly}).value();
    ExpectNoNodeOverbooked(result.runs);
    for (const TraceJob& job : jobs) ExpectAllWorkDone(job, result.runs);
    EXPECT_EQ(result.report.total().unfinished_jobs(), 0);
    moves += result.report.total().moves();
  }
  EXPECT_GT(moves, 10);
}

}  // namespace
}  // namespace berth
