#ifndef BERTH_CLIENT_CLI_DEPARTURES_OUTPUT_H_
#define BERTH_CLIENT_CLI_DEPARTURES_OUTPUT_H_

#include <string>

#include "client/simulation/departures_report.h"
#include "google/protobuf/struct.pb.h"

namespace berth {

// What ran, the allocation, and a table with a row for each size of pod.
std::string FormatDepartures(const DeparturesReport& report);

google::protobuf::Struct DeparturesJson(const DeparturesReport& report);

}  // namespace berth

#endif  // BERTH_CLIENT_CLI_DEPARTURES_OUTPUT_H_
