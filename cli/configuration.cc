#include "cli/configuration.h"

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "manifest/message_reader.h"

namespace berth {
namespace {

// Checks after each file, so that an error names the one at fault.
absl::Status CheckAfterReading(const std::string& file, const v1::Config& config) {
  const absl::Status accepted = Engine::Create(config).status();
  return accepted.ok() ? accepted
                       : absl::InvalidArgumentError(absl::StrCat(file, ": ", accepted.message()));
}

absl::Status ReadOwnFile(const std::string& file, v1::Config& config) {
  const absl::Status read = ReadMessageFile(file, UnknownKeys::kRefuse, config);
  return read.ok() ? CheckAfterReading(file, config) : read;
}

// Earlier releases of HAMi list the Ascend chips directly under `vnpus`.
void NestAscendChips(YamlNode& document) {
  for (YamlEntry& section : document.entries) {
    if (section.key != "vnpus" || section.value->type != YamlNode::Type::kList) continue;
    section.value = std::make_shared<const YamlNode>(
        YamlNode{.type = YamlNode::Type::kMapping,
                 .line = section.line,
                 .entries = {{"configs", section.line, section.value}}});
  }
}

// HAMi's device plugins read the same file, so it has many keys that are not Berth's.
absl::Status ReadHamiFile(const std::string& file, v1::Config& config) {
  v1::HamiDeviceConfig hami;
  if (absl::Status read = ReadMessageFile(file, UnknownKeys::kDrop, hami, NestAscendChips);
      !read.ok())
    return read;
  if (!hami.has_nvidia()) {
    return absl::InvalidArgumentError(
        absl::StrCat(file,
                     ": has no nvidia section; give the whole device-config.yaml key of HAMi's "
                     "ConfigMap, not a part of it or the ConfigMap itself"));
  }
  *config.mutable_hami_device_config() = std::move(hami);
  return CheckAfterReading(file, config);
}

}  // namespace

absl::StatusOr<v1::Config> ReadConfig(const CommonFlags& flags) {
  v1::Config config;
  absl::Status status;
  if (flags.config_file) status = ReadOwnFile(*flags.config_file, config);
  if (status.ok() && flags.hami_device_config_file) {
    status = ReadHamiFile(*flags.hami_device_config_file, config);
  }
  if (!status.ok()) return status;
  return config;
}

absl::StatusOr<std::unique_ptr<Engine>> CreateEngine(const CommonFlags& flags) {
  const absl::StatusOr<v1::Config> config = ReadConfig(flags);
  if (!config.ok()) return config.status();
  return Engine::Create(*config);
}

}  // namespace berth
