#ifndef BERTH_WEB_DASHBOARD_ASSETS_H_
#define BERTH_WEB_DASHBOARD_ASSETS_H_

#include <string_view>

// The files of the folder `assets`.

namespace berth {

extern const std::string_view kIndexHtml;
extern const std::string_view kDashboardCss;
extern const std::string_view kAddressJs;
extern const std::string_view kAskJs;
extern const std::string_view kDetailJs;
extern const std::string_view kDomJs;
extern const std::string_view kJobJs;
extern const std::string_view kMainJs;
extern const std::string_view kMapJs;
extern const std::string_view kNodesJs;
extern const std::string_view kPanelsJs;
extern const std::string_view kQueuesJs;
extern const std::string_view kUsageJs;
extern const std::string_view kWordsJs;

}  // namespace berth

#endif  // BERTH_WEB_DASHBOARD_ASSETS_H_
