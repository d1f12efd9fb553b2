#include "tests/scenarios/runner.h"

#include <string>
#include <string_view>

#include "gtest/gtest-spi.h"
#include "gtest/gtest.h"
#include "manifest/test_files.h"

namespace berth::test {
namespace {

void RunText(std::string_view steps) {
  absl::StatusOr<InputFile> file = InputFile::Open(WriteTestFile("steps.yaml", steps));
  ASSERT_TRUE(file.ok());
  const auto run = [](const YamlNode& document) {
    RunScenario("steps.yaml", document);
    return absl::OkStatus();
  };
  ASSERT_TRUE(ParseYaml(*file, {.on_document = run}).ok());
}

TEST(RunnerTest, FailsAScenarioThatIsWrongOrProvesNothing) {
  const std::string_view cases[][2] = {
      {"[nodes: {n1: 1}]", "expects nothing"},
      {"[nodes: {n1: 1}, {filter: 1000, fits: n2}]", "expected fits: n2"},
      {"[nodes: {n1: 1}, {filter: 1000, fist: n1}]", "expected fist"},
      {"[nodes: {n1: 1}, {filter: {mem: 1}, fits: n1}]", "unknown key"},
      {"[nods: {n1: 1}, inventory: {nodes: ''}]", "no verb nods"},
      {"[allocate: 1000, inventory: {nodes: ''}]", "did not expect pending"},
      {"[{filter: a, error: unknown...NOT_FOUND}]", "expected error"}};
  for (const auto& steps_and_failure : cases) {
    EXPECT_NONFATAL_FAILURE(RunText(steps_and_failure[0]), std::string(steps_and_failure[1]));
  }
}

}  // namespace
}  // namespace berth::test
