#ifndef BERTH_WEB_DASHBOARD_USAGE_VIEW_H_
#define BERTH_WEB_DASHBOARD_USAGE_VIEW_H_

#include <string_view>

#include "berth/v1/dashboard.pb.h"
#include "berth/v1/inspector.pb.h"
#include "web/dashboard/queue_tree.h"

namespace berth {

inline constexpr int kMostUsageDays = 90;

// The last `days` of `usage`, whose rows are by day and queue. Its size does not grow with the
// number of queues.
v1::UsageView MakeUsageView(const v1::UsageResponse& usage, const QueueTree& queues,
                            std::string_view search, int days);

}  // namespace berth

#endif  // BERTH_WEB_DASHBOARD_USAGE_VIEW_H_
