#ifndef BERTH_CLI_INSPECTION_COMMANDS_H_
#define BERTH_CLI_INSPECTION_COMMANDS_H_

#include <memory>

#include "cli/command.h"

namespace berth {

// The commands that ask about a cluster and print the answer. Each is in the file of its name.
std::unique_ptr<Command> MakePlanCommand();
std::unique_ptr<Command> MakeTopCommand();
std::unique_ptr<Command> MakeExplainCommand();
std::unique_ptr<Command> MakeCapacityCommand();
std::unique_ptr<Command> MakeDrainCommand();
std::unique_ptr<Command> MakeDefragCommand();
std::unique_ptr<Command> MakeSnapshotCommand();

inline Commands InspectionCommands() {
  Commands commands;
  for (const auto make : {MakePlanCommand, MakeTopCommand, MakeExplainCommand, MakeCapacityCommand,
                          MakeDrainCommand, MakeDefragCommand, MakeSnapshotCommand}) {
    commands.push_back(make());
  }
  return commands;
}

}  // namespace berth

#endif  // BERTH_CLI_INSPECTION_COMMANDS_H_
