#ifndef BERTH_WEB_DASHBOARD_VIEW_H_
#define BERTH_WEB_DASHBOARD_VIEW_H_

#include <string>

#include "berth/v1/dashboard.pb.h"
#include "berth/v1/inspector.pb.h"
#include "web/dashboard/membership.h"

namespace berth {

struct ViewRequest {
  std::string search;
  // "rack", or "label:" and a key. With any other the map is grouped by model.
  std::string group;
  // A number past either end of a list stands for the page at that end.
  int node_page = 1;
  int pending_page = 1;
};

// What the page shows. Without `membership` the map is grouped by model.
v1::DashboardView MakeView(const v1::OverviewResponse& overview,
                           const v1::InventoryResponse& inventory, const Membership* membership,
                           const ViewRequest& request);

}  // namespace berth

#endif  // BERTH_WEB_DASHBOARD_VIEW_H_
