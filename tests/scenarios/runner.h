#ifndef BERTH_TESTS_SCENARIOS_RUNNER_H_
#define BERTH_TESTS_SCENARIOS_RUNNER_H_

#include <string>

#include "manifest/yaml_tree.h"

namespace berth::test {

// Fails the current test, at its line in `file`, for each expectation that the engine does not
// meet.
void RunScenario(const std::string& file, const YamlNode& steps);

}  // namespace berth::test

#endif  // BERTH_TESTS_SCENARIOS_RUNNER_H_
