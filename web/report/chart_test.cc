#include "web/report/chart.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace berth {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST(AxisTicks, AreRoundAndCoverTheValues) {
  EXPECT_THAT(AxisTicks(0, 100), ElementsAre(0, 20, 40, 60, 80, 100));
  EXPECT_THAT(AxisTicks(78.2, 95.9), ElementsAre(75, 80, 85, 90, 95, 100));
  EXPECT_THAT(AxisTicks(0, 3288), ElementsAre(0, 500, 1000, 1500, 2000, 2500, 3000, 3500));
  EXPECT_EQ(AxisTicks(0, 100 + 1e-11).back(), 100);
  EXPECT_EQ(AxisTicks(0, 0).back(), 1);
}

TEST(Charts, PutTheExtremesAtThePlotsCorners) {
  const Chart chart = {.series = {{"a", {{0, 0}, {1, 100}}}}};
  EXPECT_THAT(DrawLines(chart), HasSubstr(R"(points="52.0,226.0 522.0,10.0 ")"));
  EXPECT_THAT(DrawBars(chart, {"none", "all"}),
              AllOf(HasSubstr(R"(height="0.0"><title>a: 0<)"),
                    HasSubstr(R"(height="216.0"><title>a: 100<)")));
}

TEST(Charts, DrawOnePointOrNoneWithoutDividingByZero) {
  for (const Chart& chart : {Chart{}, Chart{.from_zero = false, .series = {{"a", {{0, 7}}}}}}) {
    EXPECT_THAT(DrawLines(chart) + DrawBars(chart, {"x"}),
                AllOf(Not(HasSubstr("nan")), Not(HasSubstr("inf"))));
  }
}

}  // namespace
}  // namespace berth
