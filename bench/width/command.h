#ifndef BERTH_BENCH_WIDTH_COMMAND_H_
#define BERTH_BENCH_WIDTH_COMMAND_H_

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/log/die_if_null.h"
#include "bench/placement/stopwatch.h"
#include "tests/support/process.h"

namespace berth {

inline std::string ScratchFile() {
  return std::filesystem::temp_directory_path() / ("berth-bench-" + std::to_string(getpid()));
}

inline double SecondsForCommand(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), ABSL_DIE_IF_NULL(std::getenv("BERTH")));
  return SecondsFor([&] {
    test::Process command(std::move(arguments));
    ABSL_CHECK_EQ(command.Wait(), 0) << command.output();
  });
}

}  // namespace berth

#endif  // BERTH_BENCH_WIDTH_COMMAND_H_
