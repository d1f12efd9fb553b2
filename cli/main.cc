#include "cli/command.h"
#include "cli/commands.h"
#include "cli/inspection_commands.h"

int main(int argc, char** argv) {
  berth::Commands commands = berth::InspectionCommands();
  commands.push_back(berth::MakeDashboardCommand());
  commands.push_back(berth::MakePingCommand());
  if (!berth::IsKubectlPlugin()) commands.push_back(berth::MakeServeCommand());
  commands.push_back(berth::MakeSimulateCommand());
  return berth::RunCommandLine(commands, argc, argv);
}
