#ifndef BERTH_WEB_THEME_H_
#define BERTH_WEB_THEME_H_

#include <string_view>

namespace berth {

extern const std::string_view kThemeCss;

}  // namespace berth

#endif  // BERTH_WEB_THEME_H_
