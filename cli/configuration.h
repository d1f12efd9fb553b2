#ifndef BERTH_CLI_CONFIGURATION_H_
#define BERTH_CLI_CONFIGURATION_H_

#include <memory>

#include "absl/status/statusor.h"
#include "berth/v1/config.pb.h"
#include "cli/command.h"
#include "core/engine.h"

namespace berth {

// What `--config` names, or else the defaults. The engine is known to accept it.
absl::StatusOr<v1::Config> ReadConfig(const CommonFlags& flags);

absl::StatusOr<std::unique_ptr<Engine>> CreateEngine(const CommonFlags& flags);

}  // namespace berth

#endif  // BERTH_CLI_CONFIGURATION_H_
