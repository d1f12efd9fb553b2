#ifndef BERTH_CLI_TOP_TABLES_H_
#define BERTH_CLI_TOP_TABLES_H_

#include <string>
#include <string_view>

#include "berth/v1/inspector.pb.h"

namespace berth {

// The views of `berth top`.

std::string FormatCards(const v1::InventoryResponse& inventory);
std::string FormatNodes(const v1::InventoryResponse& inventory);
std::string FormatModels(const v1::OverviewResponse& overview);
std::string FormatQueues(const v1::OverviewResponse& overview);
std::string FormatNamespaces(const v1::OverviewResponse& overview);
std::string FormatPending(const v1::OverviewResponse& overview);

// The same text with its bars in colour, for a terminal.
std::string ColorBars(std::string_view text);

}  // namespace berth

#endif  // BERTH_CLI_TOP_TABLES_H_
