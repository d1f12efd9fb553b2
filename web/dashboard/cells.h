#ifndef BERTH_WEB_DASHBOARD_CELLS_H_
#define BERTH_WEB_DASHBOARD_CELLS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "berth/v1/dashboard.pb.h"
#include "berth/v1/inspector.pb.h"

namespace berth {

// How the map draws the node's cards, with no search.
v1::MapNode CellsOf(const v1::NodeInventory& node);

// Every state that `StatesOf` gives.
absl::Span<const std::string> AllStates();

// The words of the map's legend, and the API's name for why the card is out of service. `card` is
// null for a node that has none.
std::vector<std::string_view> StatesOf(const v1::NodeInventory& node,
                                       const v1::DeviceInventory* card);

}  // namespace berth

#endif  // BERTH_WEB_DASHBOARD_CELLS_H_
