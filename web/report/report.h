#ifndef BERTH_WEB_REPORT_REPORT_H_
#define BERTH_WEB_REPORT_REPORT_H_

#include <string>
#include <string_view>

#include "berth/v1/simulation.pb.h"

namespace berth {

struct ReportInput {
  std::string nodes_file;
  std::string pods_file;
  // Shown in place of the waiting times if there are none.
  std::string why_no_departures;
};

// One HTML page that needs no other file and no script. `comparison` must have a packing.
std::string RenderReport(const v1::PolicyComparison& comparison, const ReportInput& input);

// Likewise for a replay of jobs, which must have samples.
std::string RenderJobReport(const v1::JobSimulation& simulation, std::string_view jobs_file);

}  // namespace berth

#endif  // BERTH_WEB_REPORT_REPORT_H_
