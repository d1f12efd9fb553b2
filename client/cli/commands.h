#ifndef BERTH_CLIENT_CLI_COMMANDS_H_
#define BERTH_CLIENT_CLI_COMMANDS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace berth {

struct CommonFlags {
  std::optional<std::string> config_file;
  std::optional<std::string> hami_device_config_file;
  bool json = false;
};

struct ServeFlags {
  std::optional<std::string> listen_address;
  std::vector<std::string> files;
};

struct PlanFlags {
  std::vector<std::string> files;
  std::optional<std::string> server_address;
};

struct SimulateFlags {
  std::string nodes_file;
  std::string pods_file;
  std::optional<std::string> policy;
  std::optional<double> load;
  int seeds = 1;
  std::optional<std::string> placements_file;
  bool departures = false;
  int arrivals = 30000;
  double max_hours = 24;
};

absl::Status RunServe(const CommonFlags& common, const ServeFlags& flags);
absl::Status RunPlan(const CommonFlags& common, const PlanFlags& flags);
absl::Status RunSimulate(const CommonFlags& common, const SimulateFlags& flags);

}  // namespace berth

#endif  // BERTH_CLIENT_CLI_COMMANDS_H_
