#ifndef BERTH_CLIENT_CLI_INSPECTION_COMMANDS_H_
#define BERTH_CLIENT_CLI_INSPECTION_COMMANDS_H_

#include <memory>

#include "client/cli/command.h"

namespace berth {

// The commands that ask about a cluster and print the answer. Each is in the file of its name.
std::unique_ptr<Command> MakePlanCommand();

inline Commands InspectionCommands() {
  Commands commands;
  commands.push_back(MakePlanCommand());
  return commands;
}

}  // namespace berth

#endif  // BERTH_CLIENT_CLI_INSPECTION_COMMANDS_H_
