// Makes a test case of each scenario in the files that the command line names.

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "gtest/gtest.h"
#include "manifest/yaml_tree.h"
#include "tests/scenarios/runner.h"

namespace berth::test {
namespace {

class ScenarioTest : public testing::Test {
 public:
  ScenarioTest(std::string file, YamlRef steps)
      : file_(std::move(file)), steps_(std::move(steps)) {}

 private:
  void TestBody() override { RunScenario(file_, *steps_); }

  std::string file_;
  YamlRef steps_;
};

absl::Status RegisterScenarios(const std::string& path) {
  absl::StatusOr<InputFile> file = InputFile::Open(path);
  if (!file.ok()) return file.status();
  const auto register_all = [&](const YamlNode& document) {
    for (const YamlEntry& scenario : document.entries) {
      std::string name = scenario.key;
      std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
      testing::RegisterTest(
          std::filesystem::path(path).stem().c_str(), name.c_str(), nullptr, nullptr, path.c_str(),
          scenario.line, [path, steps = scenario.value] { return new ScenarioTest(path, steps); });
    }
    return absl::OkStatus();
  };
  return ParseYaml(*file, {.on_document = register_all});
}

}  // namespace
}  // namespace berth::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  for (int i = 1; i < argc; ++i) {
    if (const absl::Status status = berth::test::RegisterScenarios(argv[i]); !status.ok()) {
      std::cerr << status.message() << '\n';
      return 1;
    }
  }
  return RUN_ALL_TESTS();
}
