#include "sim/simulation.h"

#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace berth {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<TraceNode> TwoNodes() {
  return {{"t4", 8000, 8192, 2, "T4"}, {"v100", 8000, 8192, 2, "V100"}};
}

std::vector<TracePod> MixedShares() {
  return {{"a", 100, 64, 1, 300},
          {"b", 100, 64, 1, 470},
          {"c", 100, 64, 1, 810},
          {"d", 100, 64, 1, 1000},
          {"e", 100, 64, 0, 0}};
}

TEST(Simulation, MeasuresAReplayInFileOrder) {
  const std::vector<TracePod> pods = {
      {"pair", 1000, 1024, 2, 1000, {"V100"}},
      {"tied-to-a-full-model", 1000, 1024, 1, 100, {"V100", "A10"}},
      {"too-much-cpu", 9000, 1024, 0, 0},
      {"share", 1000, 1024, 1, 600},
      {"first-refusal", 1000, 1024, 2, 1000},
      {"whole", 1000, 1024, 1, 1000},
  };
  const SimulationResult result = Simulate(TwoNodes(), pods, {}).value();
  EXPECT_EQ(result.report.policy(), "lookahead");
  EXPECT_EQ(result.report.gpus(), 4);
  ASSERT_EQ(result.report.runs_size(), 1);
  const v1::SimulationRun& run = result.report.runs(0);
  EXPECT_FALSE(run.has_seed());
  EXPECT_EQ(run.allocation_at_100(), 65);
  EXPECT_EQ(run.allocation_at_first_refusal(), 65);
  EXPECT_EQ(run.final_allocation(), 90);
  EXPECT_EQ(run.pods_placed(), 3);
  EXPECT_EQ(run.pods_refused(), 3);
  EXPECT_THAT(result.placements[0], FieldsAre("pair", "v100", ElementsAre(0, 1)));
  EXPECT_THAT(result.placements[1], FieldsAre("tied-to-a-full-model", "", IsEmpty()));
  EXPECT_EQ(result.placements[3].node, "t4");
  EXPECT_NE(result.placements[3].cards, result.placements[5].cards);
}

TEST(Simulation, LeavesOutFiguresThatDoNotExist) {
  const v1::Simulation report = Simulate(TwoNodes(), MixedShares(), {})->report;
  EXPECT_FALSE(report.has_allocation_at_100());
  EXPECT_FALSE(report.has_allocation_at_first_refusal());
  EXPECT_FALSE(report.final_allocation().has_standard_deviation());
  EXPECT_DOUBLE_EQ(report.final_allocation().mean(), 64.5);
}

TEST(Simulation, NeitherCardsNorNodesLimitTheNumberOfPods) {
  std::vector<TracePod> pods(1001, {"", 0, 0, 1, 1});
  for (int i = 0; TracePod& pod : pods) pod.name = absl::StrCat("p", i++);
  const v1::Simulation report = Simulate({{"n", 1, 1, 1, "T4"}}, pods, {})->report;
  EXPECT_EQ(report.runs(0).pods_placed(), 1000);
  EXPECT_EQ(report.runs(0).final_allocation(), 100);
}

TEST(Simulation, ResultsDoNotDependOnTheThreads) {
  SimulationOptions options{.load = 1.3, .seeds = 6};
  const SimulationResult serial = Simulate(TwoNodes(), MixedShares(), options).value();
  std::vector<int> finished;
  options.threads = 4;
  options.on_progress = [&](const SimulationProgress& progress) {
    if (progress.just_finished) finished.push_back(progress.just_finished->seed());
  };
  const SimulationResult parallel = Simulate(TwoNodes(), MixedShares(), options).value();
  EXPECT_EQ(serial.report.SerializeAsString(), parallel.report.SerializeAsString());
  EXPECT_EQ(PlacementsCsv(serial.placements), PlacementsCsv(parallel.placements));
  EXPECT_THAT(finished, testing::UnorderedElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Simulation, SumsUpTheSeeds) {
  const v1::Simulation report =
      Simulate(TwoNodes(), MixedShares(), {.load = 0.8, .seeds = 2})->report;
  const double first = report.runs(0).final_allocation();
  const double second = report.runs(1).final_allocation();
  ASSERT_NE(first, second);
  EXPECT_DOUBLE_EQ(report.final_allocation().mean(), (first + second) / 2);
  EXPECT_NEAR(report.final_allocation().standard_deviation(),
              std::abs(first - second) / std::sqrt(2), 1e-9);
}

TEST(Simulation, RefusesWhatItCannotMeasure) {
  const auto error = [](const std::vector<TraceNode>& nodes, const SimulationOptions& options) {
    return Simulate(nodes, MixedShares(), options).status().ToString();
  };
  EXPECT_THAT(error({{"cpu", 1, 1, 0, ""}}, {}), HasSubstr("no node has a GPU"));
  EXPECT_THAT(error(TwoNodes(), {.load = 130}), HasSubstr("1.3 asks for 130%"));
  EXPECT_THAT(error(TwoNodes(), {.load = 1, .seeds = 0}), HasSubstr("seeds must be"));
}

}  // namespace
}  // namespace berth
