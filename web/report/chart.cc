#include "web/report/chart.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <format>
#include <string_view>
#include <utility>

#include "web/report/html.h"

namespace berth {
namespace {

// The drawing, and the edges of the plot within it.
constexpr int kWidth = 540;
constexpr int kHeight = 250;
constexpr double kLeastLeft = 52;
constexpr double kRight = kWidth - 18;
constexpr double kTop = 10;
constexpr double kBottom = kHeight - 24;

// More than a digit takes in any common font, and the gap between a label and the plot.
constexpr double kCharacterWidth = 7.5;
constexpr double kLabelGap = 6;

constexpr double kMostSteps = 7;
// The part of a group's width that its bars fill.
constexpr double kBarsFill = 0.75;

// Maps values from `low` to `high` onto coordinates.
struct Scale {
  double operator()(double value) const {
    return high > low ? std::lerp(from, to, (value - low) / (high - low)) : from;
  }

  double low = 0;
  double high = 0;
  double from = 0;
  double to = 0;
};

std::pair<double, double> Extent(const Chart& chart, double Point::* coordinate) {
  std::vector<double> values;
  for (const Series& series : chart.series) {
    for (const Point& point : series.points) values.push_back(point.*coordinate);
  }
  if (values.empty()) return {0, 0};
  return {std::ranges::min(values), std::ranges::max(values)};
}

std::string Amount(double value, std::string_view unit) {
  return std::format("{:.10g}{}", std::round(value * 100) / 100, EscapeHtml(unit));
}

std::string LabelBelow(double x, std::string_view html) {
  return std::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)", x, kHeight - 6,
                     html);
}

struct VerticalAxis {
  Scale scale;
  // Where the plot begins, after the longest label.
  double left = kLeastLeft;
};

VerticalAxis DrawVerticalAxis(const Chart& chart, std::string& svg) {
  const auto [low, high] = Extent(chart, &Point::y);
  const std::vector<double> ticks = AxisTicks(chart.from_zero ? 0 : low, high);
  const Scale y{ticks.front(), ticks.back(), kBottom, kTop};
  double left = kLeastLeft;
  for (const double tick : ticks)
    left = std::max(left, kLabelGap + kCharacterWidth * Amount(tick, chart.y_unit).size());
  for (const double tick : ticks) {
    svg += std::format(R"(<path class="grid" d="M{0} {1:.1f}H{2}"/>)"
                       R"(<text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4}</text>)",
                       left, y(tick), kRight, left - kLabelGap, Amount(tick, chart.y_unit));
  }
  return {y, left};
}

std::string Figure(const Chart& chart, std::string_view svg) {
  std::string legend;
  for (size_t i = 0; i < chart.series.size(); ++i) legend += SeriesLabel(i, chart.series[i].name);
  return std::format(R"(<figure><figcaption><h3>{0}</h3><p class="faint">{1}</p></figcaption>
<svg viewBox="0 0 {2} {3}" role="img" aria-label="{0}">{4}</svg>
<div class="legend">{5}</div></figure>
)",
                     EscapeHtml(chart.title), EscapeHtml(chart.note), kWidth, kHeight, svg, legend);
}

}  // namespace

std::vector<double> AxisTicks(double low, double high) {
  // Labels have two decimals, so a narrower axis would repeat them.
  constexpr double kNarrowest = 0.05;
  if (high - low < kNarrowest) high = low + 1;
  const double least_step = (high - low) / kMostSteps;
  const double power = std::pow(10, std::floor(std::log10(least_step)));
  double step = 0;
  for (const int multiple : {10, 5, 2, 1}) {
    if (multiple * power >= least_step) step = multiple * power;
  }
  const double first = std::floor(low / step);
  std::vector<double> ticks;
  // A sum of fractions may be a hair over 100%, which deserves no tick of its own.
  const double last = high - step * 1e-6;
  while (ticks.empty() || ticks.back() < last) ticks.push_back((first + ticks.size()) * step);
  return ticks;
}

std::string DrawLines(const Chart& chart) {
  std::string svg;
  const auto [y, left] = DrawVerticalAxis(chart, svg);
  const auto [low, high] = Extent(chart, &Point::x);
  const Scale x{low, high, left, kRight};
  for (const double tick : AxisTicks(low, high)) {
    if (low <= tick && tick <= high) svg += LabelBelow(x(tick), Amount(tick, chart.x_unit));
  }
  for (size_t i = 0; i < chart.series.size(); ++i) {
    std::string line;
    std::string tips;
    for (const Point& point : chart.series[i].points) {
      line += std::format("{:.1f},{:.1f} ", x(point.x), y(point.y));
      tips += std::format(
          R"(<circle cx="{:.1f}" cy="{:.1f}" r="4"><title>{}: {} at {}</title></circle>)",
          x(point.x), y(point.y), EscapeHtml(chart.series[i].name), Amount(point.y, chart.y_unit),
          Amount(point.x, chart.x_unit));
    }
    svg += std::format(R"(<g class="series-{}"><polyline points="{}"/>{}</g>)", i, line, tips);
  }
  return Figure(chart, svg);
}

std::string DrawBars(const Chart& chart, const std::vector<std::string>& groups) {
  std::string svg;
  const auto [y, left] = DrawVerticalAxis(chart, svg);
  const Scale x{-0.5, groups.size() - 0.5, left, kRight};
  for (size_t i = 0; i < groups.size(); ++i) svg += LabelBelow(x(i), EscapeHtml(groups[i]));
  const double group_width = kBarsFill * (x(1) - x(0));
  for (size_t i = 0; i < chart.series.size(); ++i) {
    const double width = group_width / chart.series.size();
    for (const Point& point : chart.series[i].points) {
      svg += std::format(
          R"(<rect class="series-{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}">)"
          "<title>{}: {}</title></rect>",
          i, x(point.x) - group_width / 2 + i * width, y(point.y), width, kBottom - y(point.y),
          EscapeHtml(chart.series[i].name), Amount(point.y, chart.y_unit));
    }
  }
  return Figure(chart, svg);
}

}  // namespace berth
