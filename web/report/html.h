#ifndef BERTH_WEB_REPORT_HTML_H_
#define BERTH_WEB_REPORT_HTML_H_

#include <cstddef>
#include <format>
#include <string>
#include <string_view>

#include "absl/strings/str_replace.h"

namespace berth {

inline std::string EscapeHtml(std::string_view text) {
  return absl::StrReplaceAll(text,
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

// A name after the colour of the series at `position`.
inline std::string SeriesLabel(size_t position, std::string_view name) {
  return std::format(R"(<span><i class="swatch series-{}"></i>{}</span>)", position,
                     EscapeHtml(name));
}

}  // namespace berth

#endif  // BERTH_WEB_REPORT_HTML_H_
