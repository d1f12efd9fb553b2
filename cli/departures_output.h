#ifndef BERTH_CLI_DEPARTURES_OUTPUT_H_
#define BERTH_CLI_DEPARTURES_OUTPUT_H_

#include <string>

#include "berth/v1/simulation.pb.h"

namespace berth {

// What ran, the allocation, and a table with a row for each size of pod.
std::string FormatDepartures(const v1::Departures& report);

}  // namespace berth

#endif  // BERTH_CLI_DEPARTURES_OUTPUT_H_
