#ifndef BERTH_CLI_OUTPUT_PATHS_H_
#define BERTH_CLI_OUTPUT_PATHS_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "cli/command.h"

namespace berth {

struct FlagPath {
  // Such as "--report".
  std::string_view flag;
  // Unset if the flag was not given.
  std::optional<std::string> path;
};

// Fails if an output cannot be written, or is the same file as an input, a configuration file or
// another output. It changes no file, so an earlier result lasts until there is a new one.
absl::Status CheckOutputPaths(const std::vector<FlagPath>& outputs, std::vector<FlagPath> inputs,
                              const CommonFlags& common);

}  // namespace berth

#endif  // BERTH_CLI_OUTPUT_PATHS_H_
