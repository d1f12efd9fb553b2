#ifndef BERTH_CLI_COMMAND_H_
#define BERTH_CLI_COMMAND_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "cli/flags.h"

namespace berth {

// The flags that every command has.
struct CommonFlags {
  bool has_config() const { return config_file || hami_device_config_file; }

  std::optional<std::string> config_file;
  std::optional<std::string> hami_device_config_file;
  bool json = false;
  bool csv = false;
};

// One command of `berth`, with the values of its own flags.
class Command {
 public:
  struct Help {
    std::string name;
    std::string summary;
    std::vector<std::string> examples;
    // Whether it prints one table, and so takes `-o table` and `-o csv` too.
    bool is_table = false;
  };

  virtual ~Command() = default;

  virtual Help Describe() const = 0;
  virtual void Declare(Flags& flags) = 0;
  // A failure is printed on standard error, and the exit code is 1.
  virtual absl::Status Run(const CommonFlags& common) = 0;
};

using Commands = std::vector<std::unique_ptr<Command>>;

// Whether the program was started under the name kubectl-berth.
bool IsKubectlPlugin();

// Parses the command line, runs the command that it names, and returns the exit code.
int RunCommandLine(const Commands& commands, int argc, char** argv);

}  // namespace berth

#endif  // BERTH_CLI_COMMAND_H_
