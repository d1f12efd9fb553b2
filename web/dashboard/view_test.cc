#include "web/dashboard/view.h"

#include <string>

#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"

namespace berth {
namespace {

using testing::ElementsAre;

class View : public testing::Test {
 protected:
  void AddCard(const std::string& fields) {
    if (inventory.nodes().empty()) inventory.add_nodes()->set_name("n1");
    v1::DeviceInventory& card = *inventory.mutable_nodes(0)->add_devices();
    card.set_state(v1::DeviceInventory::STATE_IN_SERVICE);
    ASSERT_TRUE(google::protobuf::TextFormat::MergeFromString(
        "capacity {memory_mib: 16000 cores: 100 slots: 10}" + fields, &card));
  }

  v1::MapNode Drawn(const std::string& search) const {
    return MakeView({}, inventory, nullptr, {.search = search}).map(0).nodes(0);
  }

  v1::InventoryResponse inventory;
};

TEST_F(View, RoundingNeverHidesAResidentOrAnOverbooking) {
  AddCard("");
  AddCard("used {memory_mib: 1 slots: 1}");
  AddCard("used {memory_mib: 4000 cores: 60 slots: 9}");
  AddCard("used {memory_mib: 15999 slots: 1}");
  AddCard("used {memory_mib: 10 slots: 10}");
  AddCard("used {memory_mib: 16001 slots: 2}");
  AddCard("state: STATE_UNHEALTHY used {memory_mib: 8000 slots: 1}");
  AddCard("used {slots: 5}");
  inventory.mutable_nodes(0)->mutable_devices(7)->mutable_capacity()->clear_memory_mib();
  EXPECT_THAT(Drawn("").percents(), ElementsAre(0, 1, 60, 99, 100, 101, 50, 50));
  EXPECT_THAT(Drawn("").out_of_service(), ElementsAre(6));
}

TEST_F(View, EveryWordMustBeTrueOfTheSameCard) {
  AddCard(R"(model: "T4" used {slots: 1} residents {pod {namespace: "ml" name: "a"}})");
  AddCard(R"(model: "T4")");
  AddCard(R"(model: "A10" state: STATE_UNHEALTHY)");
  EXPECT_THAT(Drawn("t4").matches(), ElementsAre(true, true, false));
  EXPECT_THAT(Drawn(" IDLE  t4 ").matches(), ElementsAre(false, true, false));
  EXPECT_THAT(Drawn("ml/a n1").matches(), ElementsAre(true, false, false));
  EXPECT_THAT(Drawn("unhealthy").matches(), ElementsAre(false, false, true));
  EXPECT_THAT(Drawn("ml/a a10").matches(), ElementsAre(false, false, false));
}

TEST_F(View, ATermIsAWordAPhraseOrAPrefix) {
  AddCard(R"(model: "NVIDIA A10" used {slots: 1} residents {pod {name: "out-of-service"}})");
  AddCard(R"(model: "A100 NVIDIA" state: STATE_NODE_NOT_READY)");
  for (const char* first : {"a10", R"("nvidia a10")", R"("nvidia a10)", "out-of-service"})
    EXPECT_THAT(Drawn(first).matches(), ElementsAre(true, false)) << first;
  for (const char* second : {"out of service", R"("Out of service" a100)", "not ready", "a100*"})
    EXPECT_THAT(Drawn(second).matches(), ElementsAre(false, true)) << second;
  EXPECT_THAT(Drawn("a1*").matches(), ElementsAre(true, true));
  EXPECT_THAT(Drawn(R"( "" * ")").matches(), ElementsAre());
}

TEST_F(View, APagePastTheEndIsTheLastOne) {
  for (int i = 0; i < 14; ++i) inventory.add_nodes()->add_devices();
  inventory.add_nodes()->set_name("without cards");
  inventory.add_nodes()->add_problems("its cards are unreadable");
  const v1::DashboardView view = MakeView({}, inventory, nullptr, {.node_page = 500});
  EXPECT_EQ(view.node_page().begin(), 12);
  EXPECT_EQ(view.nodes_size(), 3);
  EXPECT_EQ(MakeView({}, inventory, nullptr, {.node_page = -5}).node_page().begin(), 0);
}

}  // namespace
}  // namespace berth
