#include "cli/output_paths.h"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <format>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "cli/output.h"

namespace berth {
namespace {

namespace fs = std::filesystem;

// Only a regular file loses what was written before, so two outputs may share /dev/stdout.
bool IsSameFile(const std::string& path, const FlagPath& other) {
  std::error_code absent;
  return other.path && fs::is_regular_file(path, absent) &&
         fs::equivalent(path, *other.path, absent);
}

// A file that is absent is made, as only that shows what other paths lead to it.
absl::Status CheckWritable(const std::string& path, std::vector<fs::path>& made) {
  std::error_code ignored;
  if (!fs::exists(path, ignored)) {
    absl::Status status = WriteFile(path, "");
    if (status.ok()) made.push_back(fs::canonical(path, ignored));
    return status;
  }
  const bool is_folder = fs::is_directory(path, ignored);
  if (!is_folder && access(path.c_str(), W_OK) == 0) return absl::OkStatus();
  return absl::ErrnoToStatus(is_folder ? EISDIR : errno, "cannot write to " + path);
}

}  // namespace

absl::Status CheckOutputPaths(const std::vector<FlagPath>& outputs, std::vector<FlagPath> inputs,
                              const CommonFlags& common) {
  inputs.push_back({"--config", common.config_file});
  inputs.push_back({"--hami-device-config", common.hami_device_config_file});
  std::vector<fs::path> made;
  const absl::Cleanup remove_made = [&] {
    std::error_code ignored;
    for (const fs::path& path : made) fs::remove(path, ignored);
  };
  for (const FlagPath& output : outputs) {
    if (!output.path) continue;
    for (const FlagPath& input : inputs) {
      if (!IsSameFile(*output.path, input)) continue;
      return absl::InvalidArgumentError(
          std::format("{} would overwrite the input {} of {}; name another file", output.flag,
                      *output.path, input.flag));
    }
    if (absl::Status status = CheckWritable(*output.path, made); !status.ok()) return status;
    for (const FlagPath& other : outputs) {
      if (&other == &output || !IsSameFile(*output.path, other)) continue;
      return absl::InvalidArgumentError(std::format("{} and {} both write {}; name two files",
                                                    output.flag, other.flag, *output.path));
    }
  }
  return absl::OkStatus();
}

}  // namespace berth
