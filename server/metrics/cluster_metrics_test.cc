#include "server/metrics/cluster_metrics.h"

#include <prometheus/text_serializer.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace berth {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;
using testing::StartsWith;

class Metrics : public testing::Test {
 protected:
  Metrics() { overview.set_ready(true); }

  void AddModel(const std::string& name, int cards) {
    v1::ModelUse& model = *overview.add_models();
    model.set_vendor("v");
    model.set_model(name);
    model.set_cards(cards);
  }

  std::vector<std::string> Lines() const {
    return absl::StrSplit(prometheus::TextSerializer().Serialize(ClusterMetrics(overview, false)),
                          '\n');
  }

  v1::OverviewResponse overview;
};

TEST_F(Metrics, TheRarestModelsShareOneSeries) {
  for (int i = 0; i < 1000; ++i) AddModel(absl::StrCat("rare-", i), 1);
  AddModel("common", 8);
  EXPECT_THAT(Lines(), AllOf(Contains(StartsWith("berth_cards{")).Times(kMaxModelLabels + 1),
                             IsSupersetOf({R"(berth_cards{model="common",vendor="v"} 8)",
                                           R"-(berth_cards{model="(other)",vendor="v"} 951)-"})));
}

TEST_F(Metrics, DevicesThatAreNoCardsAreCountedByDriver) {
  v1::DriverInventory& nics = *overview.add_other_devices();
  nics.set_driver("dra.net");
  nics.set_devices(8);
  nics.set_in_use(3);
  EXPECT_THAT(Lines(), IsSupersetOf({R"(berth_devices{driver="dra.net"} 8)",
                                     R"(berth_used_devices{driver="dra.net"} 3)"}));
}

TEST_F(Metrics, QueuesPastTheLimitAreOnlyCounted) {
  for (int i = 0; i < kMaxQueueLabels + 7; ++i) overview.add_queues()->set_name(absl::StrCat(i));
  EXPECT_THAT(Lines(),
              AllOf(Contains(StartsWith("berth_queue_share_ratio{")).Times(kMaxQueueLabels),
                    Contains("berth_omitted_queues 7")));
}

TEST_F(Metrics, LongNamesAreCutBetweenCharactersAndStayOneSeries) {
  const std::string stem(kMaxLabelBytes - 1, 'x');
  AddModel(stem + "é1", 1);
  AddModel(stem + "é2", 2);
  EXPECT_THAT(Lines(),
              Contains(absl::StrCat(R"(berth_cards{model=")", stem, R"(",vendor="v"} 3)")));
}

TEST_F(Metrics, AnEngineWithoutASnapshotClaimsNothingAboutTheCluster) {
  overview.set_ready(false);
  EXPECT_THAT(Lines(), AllOf(Contains("berth_ready 0"), Not(Contains(HasSubstr("pending")))));
}

}  // namespace
}  // namespace berth
