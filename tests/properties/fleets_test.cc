// Every vendor, under arrivals and departures.

#include <algorithm>
#include <bit>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "tests/fleets/churn.h"

namespace berth::test {
namespace {

// Checks that no device holds more than it has, and returns what each holds.
std::map<std::string, std::string> CheckedUse(const Engine& engine) {
  std::map<std::string, std::string> use;
  const v1::InventoryResponse inventory = engine.Inventory({});
  for (const v1::NodeInventory& node : inventory.nodes()) {
    EXPECT_TRUE(node.problems().empty()) << node.problems(0);
    for (const v1::DeviceInventory& device : node.devices()) {
      const v1::DeviceAmounts& used = device.used();
      EXPECT_LE(used.memory_mib(), device.capacity().memory_mib());
      EXPECT_LE(used.cores(), device.capacity().cores());
      EXPECT_LE(used.slots(), device.capacity().slots());
      use[absl::StrCat(node.name(), " ", device.id())] =
          absl::StrCat(used.memory_mib(), "/", used.cores(), "/", used.slots());
    }
  }
  return use;
}

class FleetTest : public testing::TestWithParam<int> {};

TEST_P(FleetTest, NeverOverbooksAndIsRebuiltFromItsAnnotations) {
  Churn churn({&Fleets()[GetParam()]}, 4);
  for (int round = 0; round < 5; ++round) {
    churn.Fill();
    ASSERT_GT(churn.running(), 8);
    const std::unique_ptr<Engine> restarted = *Engine::Create({});
    ASSERT_TRUE(restarted->Load(churn.Objects(), absl::UnixEpoch()).empty());
    ASSERT_EQ(CheckedUse(*restarted), CheckedUse(churn.engine()));
    for (int i = 0; i < 20; ++i) {
      v1::FilterRequest request;
      *request.mutable_pod() = churn.NextRequest().pod();
      ASSERT_EQ(restarted->Filter(request)->nodes_size(),
                churn.engine().Filter(request)->nodes_size());
      if (i % 4 != 0) continue;
      churn.Depart();
      restarted->Load(churn.Objects(), absl::UnixEpoch());
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Every, FleetTest, testing::Range<int>(0, Fleets().size()),
                         [](const auto& each) { return Fleets()[each.param].name; });

int RefusalsOverFleets(const std::string& node_policy, const std::string& card_policy) {
  v1::Config config;
  config.set_node_policy(node_policy);
  config.set_card_policy(card_policy);
  std::vector<const Fleet*> fleets;
  for (const char* name : {"MIG", "Ascend910B", "AMD", "Kunlun", "Trainium", "EnflameDRS"}) {
    fleets.push_back(&FleetNamed(name));
  }
  int refused = 0;
  for (const Fleet* fleet : fleets) {
    Churn sized({fleet}, 10);
    sized.Fill();
    Churn churn({fleet}, 10, config);
    for (int i = 0; i < 3000; ++i) {
      if (churn.running() > sized.running() * 9 / 10) churn.Depart();
      refused += churn.Arrive(churn.NextRequest()) ? 0 : 1;
    }
  }
  return refused;
}

TEST(FleetsTest, LookaheadRefusesFewerPodsThanHamisDefaultsOrBestFit) {
  const int refused = RefusalsOverFleets("lookahead", "lookahead");
  EXPECT_LT(refused, RefusalsOverFleets("binpack", "spread"));
  EXPECT_LE(refused, RefusalsOverFleets("best-fit", "best-fit"));
}

}  // namespace
}  // namespace berth::test
