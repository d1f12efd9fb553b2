#ifndef BERTH_WEB_DASHBOARD_VIEW_H_
#define BERTH_WEB_DASHBOARD_VIEW_H_

#include <string_view>

#include "berth/v1/dashboard.pb.h"
#include "berth/v1/inspector.pb.h"

namespace berth {

// What the page shows for a search, with the matching nodes from position `first_node` on.
//
// A card, queue or pending pod matches if each word of `search` is part of something said about
// it, in any letter case.
v1::DashboardView MakeView(const v1::OverviewResponse& overview,
                           const v1::InventoryResponse& inventory, std::string_view search,
                           int first_node);

}  // namespace berth

#endif  // BERTH_WEB_DASHBOARD_VIEW_H_
