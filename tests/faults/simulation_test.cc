#include "tests/faults/simulation.h"

#include <cstdint>
#include <string>

#include "gtest/gtest.h"
#include "manifest/test_files.h"
#include "manifest/yaml_tree.h"
#include "tests/scenarios/runner.h"

namespace berth::faults {
namespace {

TEST(SimulationTest, EveryPromiseHoldsUnderEveryFault) {
  Tally tally;
  for (uint64_t seed = 1; seed <= 100; ++seed) {
    ASSERT_EQ(Simulate(seed, 3000, tally), "")
        << "./dev bazel run //tests/faults -- --steps 3000 --first_seed " << seed << " > seed.yaml";
  }
  for (const char* event : {"grants",
                            "grants to gangs",
                            "grants to PodGroups",
                            "grants in a zone",
                            "evictions",
                            "reclaims",
                            "cycles that were not due",
                            "expired grants",
                            "changes of device",
                            "lost replies",
                            "repeated events",
                            "stale events",
                            "failed binds",
                            "vetoes",
                            "unanswered proposals",
                            "clock jumps",
                            "restarts",
                            "stored records of usage",
                            "relists",
                            "changes of leader",
                            "grants of claims",
                            "limits met by DRA",
                            "failed writes of claims",
                            "grants of claims that had devices"}) {
    EXPECT_GT(tally[event], 50) << event;
  }
  // So few nodes seldom have enough free cards that are scattered.
  EXPECT_GT(tally["moves"], 10);
}

TEST(SimulationTest, ASeedPrintsAsAScenarioThatTakesTheSameCourse) {
  Tally tally;
  std::string scenario;
  Simulate(1, 3000, tally, &scenario);
  InputFile file = InputFile::Open(WriteTestFile("seed.yaml", scenario)).value();
  int steps = 0;
  const auto run = [&](const YamlNode& document) {
    steps = std::ssize(document["Seed 1"].entries);
    test::RunScenario("seed.yaml", document["Seed 1"]);
    return absl::OkStatus();
  };
  EXPECT_EQ(ParseYaml(file, {.on_document = run}), absl::OkStatus());
  EXPECT_GT(steps, 1000);
}

}  // namespace
}  // namespace berth::faults
