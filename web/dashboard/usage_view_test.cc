#include "web/dashboard/usage_view.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace berth {
namespace {

using testing::ElementsAre;

class UsageView : public testing::Test {
 protected:
  // The period ends at noon on 1970-01-11.
  UsageView() { usage.mutable_end_time()->set_seconds(int64_t{21} * 43'200); }

  void AddRow(const std::string& day, const std::string& queue, double held) {
    v1::UsageRow& row = *usage.add_rows();
    row.set_day(day);
    row.set_queue(queue);
    row.set_held_card_hours(held);
  }

  v1::UsageView View(const std::string& search, int days) const {
    return MakeUsageView(usage, QueueTree(overview), search, days);
  }

  v1::UsageResponse usage;
  v1::OverviewResponse overview;
};

TEST_F(UsageView, HasEveryDayOfThePeriodAndNoOther) {
  AddRow("1970-01-08", "early", 9);
  AddRow("1970-01-09", "a", 1);
  AddRow("1970-01-11", "a", 2);
  const v1::UsageView view = View("", 3);
  EXPECT_THAT(view.days(), ElementsAre("1970-01-09", "1970-01-10", "1970-01-11"));
  ASSERT_EQ(view.series_size(), 1);
  EXPECT_THAT(view.series(0).held_card_hours(), ElementsAre(1, 0, 2));
  EXPECT_THAT(view.series(0).started_pods(), ElementsAre(0, 0, 0));
  EXPECT_EQ(View("", -4).days_size(), 1);
  EXPECT_EQ(View("", 1 << 30).days_size(), kMostUsageDays);
}

TEST_F(UsageView, SumsTheSmallestOfManyQueues) {
  for (int i = 1; i <= 1000; ++i) AddRow("1970-01-11", absl::StrCat("q", i), i);
  const v1::UsageView view = View("", 1);
  ASSERT_EQ(view.series_size(), 7);
  EXPECT_EQ(view.series(0).queue(), "q1000");
  EXPECT_EQ(view.series(6).summed_queues(), 994);
  EXPECT_THAT(view.series(6).held_card_hours(), ElementsAre(994 * 995 / 2));
}

TEST_F(UsageView, ASearchForAParentFindsItsQueues) {
  v1::QueueUse& child = *overview.add_queues();
  child.set_name("vision");
  child.set_parent("research");
  AddRow("1970-01-11", "vision", 1);
  AddRow("1970-01-11", "serving", 2);
  const v1::UsageView view = View("research", 1);
  ASSERT_EQ(view.series_size(), 1);
  EXPECT_EQ(view.series(0).queue(), "vision");
}

}  // namespace
}  // namespace berth
