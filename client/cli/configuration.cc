#include "client/cli/configuration.h"

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "client/files/message_reader.h"

namespace berth {

absl::StatusOr<v1::Config> ReadConfig(const CommonFlags& flags) {
  v1::Config config;
  if (!flags.config_file) return config;
  absl::Status read = ReadMessageFile(*flags.config_file, UnknownKeys::kRefuse, config);
  if (!read.ok()) return read;
  if (const absl::Status accepted = Engine::Create(config).status(); !accepted.ok()) {
    return absl::InvalidArgumentError(absl::StrCat(*flags.config_file, ": ", accepted.message()));
  }
  return config;
}

absl::StatusOr<std::unique_ptr<Engine>> CreateEngine(const CommonFlags& flags) {
  const absl::StatusOr<v1::Config> config = ReadConfig(flags);
  if (!config.ok()) return config.status();
  return Engine::Create(*config);
}

}  // namespace berth
