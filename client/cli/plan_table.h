#ifndef BERTH_CLIENT_CLI_PLAN_TABLE_H_
#define BERTH_CLIENT_CLI_PLAN_TABLE_H_

#include <string>

#include "berth/v1/plan.pb.h"

namespace berth {

// A table with a row for each card of each pod, then reasons, problems and a summary line.
std::string FormatPlan(const v1::Plan& plan);

}  // namespace berth

#endif  // BERTH_CLIENT_CLI_PLAN_TABLE_H_
