#ifndef BERTH_CLI_SIMULATION_TABLE_H_
#define BERTH_CLI_SIMULATION_TABLE_H_

#include <string>

#include "berth/v1/simulation.pb.h"

namespace berth {

// A line on what ran, and a table with a row for each figure.
std::string FormatSimulation(const v1::Simulation& report);

}  // namespace berth

#endif  // BERTH_CLI_SIMULATION_TABLE_H_
