#ifndef BERTH_CLI_LOADED_ENGINE_H_
#define BERTH_CLI_LOADED_ENGINE_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "berth/v1/state.pb.h"
#include "cli/command.h"
#include "core/engine.h"

namespace berth {

// Declares -f.
Flag DeclareFiles(Flags& flags, std::vector<std::string>& files);

// An engine whose cluster was loaded from files.
struct LoadedEngine {
  std::unique_ptr<Engine> engine;
  // The one instant that the files show: their snapshot's, or else when they were read.
  absl::Time time;
  int nodes = 0;
  int pods = 0;
  // What the files' reader skipped or replaced.
  std::vector<std::string> notes;
  std::vector<v1::Problem> problems;
};

absl::StatusOr<LoadedEngine> LoadEngine(const CommonFlags& common,
                                        const std::vector<std::string>& files);

}  // namespace berth

#endif  // BERTH_CLI_LOADED_ENGINE_H_
