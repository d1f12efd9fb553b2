#ifndef BERTH_CLI_COMMANDS_H_
#define BERTH_CLI_COMMANDS_H_

#include <memory>

#include "cli/command.h"

namespace berth {

// Each command is in a file of its name, such as plan_command.cc. main.cc lists them.
std::unique_ptr<Command> MakeCapacityCommand();
std::unique_ptr<Command> MakeDashboardCommand();
std::unique_ptr<Command> MakeDefragCommand();
std::unique_ptr<Command> MakeDrainCommand();
std::unique_ptr<Command> MakeExplainCommand();
std::unique_ptr<Command> MakePingCommand();
std::unique_ptr<Command> MakePlanCommand();
std::unique_ptr<Command> MakeServeCommand();
std::unique_ptr<Command> MakeSimulateCommand();
std::unique_ptr<Command> MakeSnapshotCommand();
std::unique_ptr<Command> MakeTopCommand();
std::unique_ptr<Command> MakeUsageCommand();

}  // namespace berth

#endif  // BERTH_CLI_COMMANDS_H_
