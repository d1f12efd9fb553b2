#include "web/report/page.h"

#include <format>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "web/report/html.h"
#include "web/report/style.h"
#include "web/theme.h"

namespace berth {

std::string Table(std::string_view first_title, const std::vector<std::string_view>& titles,
                  const std::vector<FigureRow>& rows) {
  std::string body;
  for (const FigureRow& row : rows) {
    absl::StrAppend(&body, "<tr><th>", row.name, "</th><td>",
                    absl::StrJoin(row.figures, "</td><td>"), "</td></tr>\n");
  }
  return std::format(
      "<div class=\"figures\"><table><thead><tr><th>{}</th><th>{}</th></tr></thead>\n"
      "<tbody>{}</tbody></table></div>\n",
      first_title, absl::StrJoin(titles, "</th><th>"), body);
}

std::string Charts(const std::vector<std::string>& figures) {
  return absl::StrCat(R"(<div class="charts">)", absl::StrJoin(figures, ""), "</div>");
}

std::string Percent(double value) { return std::format("{:.2f}%", value); }

std::string Section(std::string_view title, std::string_view text, std::string_view html) {
  return std::format("<section class=\"panel\"><h2>{}</h2><p>{}</p>\n{}</section>\n", title,
                     EscapeHtml(text), html);
}

std::string Page(std::string_view title, std::string_view subtitle, std::string_view sections) {
  return std::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Berth: {0}</title>
<style>{1}{2}</style>
</head>
<body><main>
<header><h1>{0}</h1>
<p class="faint">{3}</p></header>
{4}</main></body>
</html>
)",
                     title, kThemeCss, kReportCss, EscapeHtml(subtitle), sections);
}

}  // namespace berth
