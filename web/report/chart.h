#ifndef BERTH_WEB_REPORT_CHART_H_
#define BERTH_WEB_REPORT_CHART_H_

#include <string>
#include <vector>

// Charts are HTML figures with inline SVG, so they need no script. Every text is escaped.

namespace berth {

struct Point {
  double x = 0;
  double y = 0;
};

struct Series {
  std::string name;
  std::vector<Point> points;
};

struct Chart {
  std::string title;
  std::string note;
  // Each follows a number, as "%" or " h" does.
  std::string x_unit;
  std::string y_unit;
  // Otherwise the vertical axis spans only the values.
  bool from_zero = true;
  std::vector<Series> series;
};

// Round values, evenly spaced, from at most `low` to at least `high`. There are at least two.
std::vector<double> AxisTicks(double low, double high);

std::string DrawLines(const Chart& chart);

// A point's x is the position of its bar's group in `groups`.
std::string DrawBars(const Chart& chart, const std::vector<std::string>& groups);

}  // namespace berth

#endif  // BERTH_WEB_REPORT_CHART_H_
