#include <cmath>
#include <cstdint>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "sim/simulation.h"
#include "sim/timed_replay.h"
#include "sim/timeline.h"

namespace berth {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

MATCHER_P7(WaitsAre, size, pods, still_waiting, mean, median, p99, longest, "") {
  return arg.size() == size && arg.pods() == pods && arg.still_waiting() == still_waiting &&
         arg.mean_seconds() == mean && arg.median_seconds() == median && arg.p99_seconds() == p99 &&
         arg.max_seconds() == longest;
}

class Departures : public testing::Test {
 protected:
  static std::vector<TraceNode> Node(int cards) { return {{"n1", 64000, 65536, cards, "T4"}}; }

  static TimedReplayResult Play(int cards, const std::vector<Arrival>& timeline,
                                int64_t warm_up_end = 0, int samples = 0) {
    return ReplayOverTime({}, Node(cards), timeline, warm_up_end, samples, [](double) {}).value();
  }

  const TracePod host = {"host", 100, 64, 0, 0};
  const TracePod half = {"half", 100, 64, 1, 500};
  const TracePod whole = {"whole", 100, 64, 1, 1000};
  const TracePod pair = {"pair", 100, 64, 2, 1000};
};

TEST_F(Departures, APodStartsWhenAnotherLeavesAndThenRunsInFull) {
  const TimedReplayResult result = Play(1, {{&whole, 0, 100}, {&half, 40, 100}, {&host, 399, 1}});
  EXPECT_DOUBLE_EQ(result.mean_allocation, 37.5);
  EXPECT_EQ(result.final_allocation, 0);
  EXPECT_THAT(result.waits.Figures(), ElementsAre(WaitsAre("no GPU", 1, 0, 0, 0, 0, 0),
                                                  WaitsAre("part of a GPU", 1, 0, 60, 60, 60, 60),
                                                  WaitsAre("1 GPU", 1, 0, 0, 0, 0, 0)));
}

TEST_F(Departures, SamplesShowTheStateBetweenEvents) {
  const TracePod most = {"most", 100, 64, 1, 700};
  const Samples samples =
      Play(1, {{&most, 0, 5000}, {&whole, 3000, 4000}, {&host, 10800, 1}}, 0, 4).samples;
  std::vector<std::vector<double>> rows;
  for (const v1::Sample& at : samples) {
    rows.push_back(
        {at.position(), std::round(at.allocation()), std::round(at.stranded()), at.waiting_pods()});
  }
  EXPECT_THAT(rows, ElementsAre(ElementsAre(0, 70, 30, 0), ElementsAre(1, 70, 30, 1),
                                ElementsAre(2, 100, 0, 0), ElementsAre(3, 0, 0, 0)));
}

TEST_F(Departures, SamplingChangesNoFigure) {
  const auto figures = [&](int samples) {
    v1::Departures report = SimulateDepartures(Node(4), {{half, 50}, {whole, 90}, {pair, 70}},
                                               {.load = 0.9, .seeds = 2, .samples = samples},
                                               {.arrivals = 300, .max_hours = 1})
                                .value();
    EXPECT_EQ(report.samples_size(), samples);
    report.clear_samples();
    return report.SerializeAsString();
  };
  EXPECT_EQ(figures(40), figures(0));
}

TEST_F(Departures, APodKeepsItsPlaceInLineForHours) {
  const TimedReplayResult result = Play(1, {{&whole, 0, 10000},
                                            {&whole, 1, 50},
                                            {&host, 5000, 1},
                                            {&half, 9999, 50},
                                            {&host, 20000, 1}});
  EXPECT_THAT(result.waits.Figures(),
              ElementsAre(testing::_, WaitsAre("part of a GPU", 1, 0, 51, 51, 51, 51),
                          WaitsAre("1 GPU", 2, 0, 4999.5, 0, 9999, 9999)));
}

TEST_F(Departures, TheWarmUpIsLeftOutAndAPodThatNeverStartsIsNot) {
  const TimedReplayResult result =
      Play(1, {{&whole, 0, 150}, {&pair, 100, 10}, {&pair, 199, 10}}, 100);
  EXPECT_DOUBLE_EQ(result.mean_allocation, 50);
  EXPECT_THAT(result.waits.Figures(), ElementsAre(WaitsAre("2 GPUs", 2, 2, 50.5, 1, 100, 100)));
}

TEST_F(Departures, PodsThatWaitSinceTheWarmUpAreCountedApart) {
  const TimedReplayResult result =
      Play(1, {{&whole, 0, 150}, {&whole, 10, 10}, {&pair, 20, 10}, {&host, 199, 10}}, 100);
  EXPECT_THAT(result.waits.Figures(), ElementsAre(WaitsAre("no GPU", 1, 0, 0, 0, 0, 0)));
  EXPECT_THAT(result.warm_up_waits.Total(),
              testing::Optional(WaitsAre("", 2, 1, 160, 140, 180, 180)));
}

TEST_F(Departures, ATimelineStartsInTheSteadyStateAndOffersItsLoad) {
  const std::vector<TimedPod> pods = {{whole, 100}, {whole, 900}};
  const std::vector<Arrival> timeline = DrawTimeline(pods, 2'000'000, 20000, 1).value();
  ASSERT_EQ(timeline.size(), 22000);
  int long_at_start = 0;
  double gpu_seconds = 0;
  for (const Arrival& arrival : timeline) {
    if (arrival.time > 0) gpu_seconds += arrival.duration;
    if (arrival.time == 0 && arrival.pod == &pods[1]) ++long_at_start;
  }
  EXPECT_NEAR(long_at_start, 1800, 50);
  EXPECT_NEAR(gpu_seconds / timeline.back().time, 2000, 60);
}

// The Pollaczek-Khinchine formula gives a mean wait of half the duration at this load.
TEST_F(Departures, OneCardWaitsAsQueueingTheorySays) {
  const v1::Departures report =
      SimulateDepartures(Node(1), {{whole, 100000}}, {.load = 0.5, .seeds = 2},
                         {.arrivals = 6000, .max_hours = 1})
          .value();
  EXPECT_EQ(report.pods_cut(), 1);
  EXPECT_NEAR(report.mean_allocation(), 50, 2);
  ASSERT_EQ(report.waits_size(), 1);
  EXPECT_NEAR(report.waits(0).mean_seconds(), 1800, 200);
}

TEST_F(Departures, ATraceWithoutGpuTimeIsRefused) {
  EXPECT_THAT(DrawTimeline({{whole, 0}, {host, 50}}, 1000, 10, 1).status().message(),
              HasSubstr("no pod holds a GPU"));
}

}  // namespace
}  // namespace berth
