#ifndef BERTH_WEB_REPORT_PAGE_H_
#define BERTH_WEB_REPORT_PAGE_H_

#include <string>
#include <string_view>
#include <vector>

// The parts of a report. `subtitle` and `text` are escaped, and all else is HTML.

namespace berth {

struct FigureRow {
  std::string name;
  std::vector<std::string> figures;
};

std::string Table(std::string_view first_title, const std::vector<std::string_view>& titles,
                  const std::vector<FigureRow>& rows);
std::string Charts(const std::vector<std::string>& figures);
std::string Percent(double value);
std::string Section(std::string_view title, std::string_view text, std::string_view html);

// It needs no other file and no script.
std::string Page(std::string_view title, std::string_view subtitle, std::string_view sections);

}  // namespace berth

#endif  // BERTH_WEB_REPORT_PAGE_H_
