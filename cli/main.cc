#include "cli/command.h"
#include "cli/commands.h"

int main(int argc, char** argv) {
  // In the order in which --help shows them.
  berth::Commands commands;
  commands.push_back(berth::MakePlanCommand());
  commands.push_back(berth::MakeTopCommand());
  commands.push_back(berth::MakeUsageCommand());
  commands.push_back(berth::MakeExplainCommand());
  commands.push_back(berth::MakeCapacityCommand());
  commands.push_back(berth::MakeDrainCommand());
  commands.push_back(berth::MakeDefragCommand());
  commands.push_back(berth::MakeSnapshotCommand());
  commands.push_back(berth::MakeDashboardCommand());
  commands.push_back(berth::MakePingCommand());
  if (!berth::IsKubectlPlugin()) commands.push_back(berth::MakeServeCommand());
  commands.push_back(berth::MakeSimulateCommand());
  return berth::RunCommandLine(commands, argc, argv);
}
