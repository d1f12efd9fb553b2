#ifndef BERTH_WEB_DASHBOARD_JOB_VIEW_H_
#define BERTH_WEB_DASHBOARD_JOB_VIEW_H_

#include <string>

#include "absl/status/statusor.h"
#include "berth/v1/dashboard.pb.h"
#include "web/dashboard/cluster_reader.h"

namespace berth {

// Both take "namespace/name", and fail with NOT_FOUND if nothing is known of it.
absl::StatusOr<v1::JobView> ViewGang(const std::string& gang, ClusterReader& reader);
// The pod's gang, or the pod alone if it has none.
absl::StatusOr<v1::JobView> ViewJobOf(const std::string& pod, ClusterReader& reader);

}  // namespace berth

#endif  // BERTH_WEB_DASHBOARD_JOB_VIEW_H_
