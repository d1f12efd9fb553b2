#ifndef BERTH_CLI_COMMANDS_H_
#define BERTH_CLI_COMMANDS_H_

#include <memory>

#include "cli/command.h"

namespace berth {

// Each is in the file of its name.
std::unique_ptr<Command> MakeDashboardCommand();
std::unique_ptr<Command> MakePingCommand();
std::unique_ptr<Command> MakeServeCommand();
std::unique_ptr<Command> MakeSimulateCommand();

}  // namespace berth

#endif  // BERTH_CLI_COMMANDS_H_
