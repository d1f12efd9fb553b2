#ifndef BERTH_CLI_PLAN_TABLE_H_
#define BERTH_CLI_PLAN_TABLE_H_

#include <string>

#include "berth/v1/plan.pb.h"

namespace berth {

// A table with a row for each card of each pod, then reasons, problems and a summary line.
std::string FormatPlan(const v1::Plan& plan);

// How two plans differ, and then the totals of each.
std::string FormatComparison(const v1::Comparison& comparison);

// Two lines for each eviction: the pod, then the reason.
std::string ListEvictions(const google::protobuf::RepeatedPtrField<v1::Eviction>& evictions);

// The card's id. A plain card has none, so this says what the container gets of it.
std::string CardOf(const v1::DeviceShare& share);

// The cards' ids, split by commas, or only their number if there are many.
std::string CardIds(const google::protobuf::RepeatedPtrField<v1::DeviceShare>& devices);

// `share` is a DeviceShare or a Resident. A DRA claim's cards belong to no one container.
std::string ContainerOf(const auto& share) {
  return share.container().empty() ? "(claim)" : share.container();
}

}  // namespace berth

#endif  // BERTH_CLI_PLAN_TABLE_H_
