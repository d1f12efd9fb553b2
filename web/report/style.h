#ifndef BERTH_WEB_REPORT_STYLE_H_
#define BERTH_WEB_REPORT_STYLE_H_

#include <string_view>

namespace berth {

extern const std::string_view kReportCss;

}  // namespace berth

#endif  // BERTH_WEB_REPORT_STYLE_H_
