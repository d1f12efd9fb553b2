// Every vendor, under arrivals and departures.

#include <algorithm>
#include <bit>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "tests/fleets/churn.h"
#include "tests/properties/generator.h"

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

double CardsInUse(const Engine& engine) {
  double cards = 0;
  const v1::InventoryResponse inventory = engine.Inventory({});
  for (const v1::NodeInventory& node : inventory.nodes()) {
    for (const v1::DeviceInventory& device : node.devices()) {
      const auto part = [](double used, double total) { return total > 0 ? used / total : 0; };
      cards += std::max(part(device.used().memory_mib(), device.capacity().memory_mib()),
                        part(device.used().cores(), device.capacity().cores()));
    }
  }
  return cards;
}

double CardsOf(const v1::AllocateRequest& request, const std::vector<const Fleet*>& fleets) {
  static auto& known = *new std::map<std::string, double>();
  std::map<std::string, std::string> limits;
  for (const auto& [name, amount] : request.pod().spec().containers(0).resources().limits()) {
    limits[name] = amount.value();
  }
  const auto [entry, is_new] =
      known.try_emplace(absl::StrJoin(limits, ",", absl::PairFormatter("=")));
  if (is_new) {
    Churn idle(fleets, 1);
    idle.Arrive(request);
    entry->second = CardsInUse(idle.engine());
  }
  return entry->second;
}

std::string VendorOf(const v1::AllocateRequest& request) {
  for (const auto& [resource, amount] : request.pod().spec().containers(0).resources().limits()) {
    if (const size_t slash = resource.find('/'); slash != std::string::npos)
      return resource.substr(0, slash);
  }
  return "";
}

// Every policy sees the same pods, each of which leaves after the same number of arrivals.
double CardsRefused(const std::vector<const Fleet*>& fleets, const std::string& node_policy,
                    const std::string& card_policy) {
  constexpr int kNodes = 20;
  v1::Config config;
  config.set_node_policy(node_policy);
  config.set_card_policy(card_policy);
  Churn churn(fleets, kNodes, config);
  std::vector<std::pair<v1::AllocateRequest, double>> pods(5000 * fleets.size());
  std::map<std::string, double> cards_per_arrival;
  for (auto& [request, cards] : pods) {
    request = churn.NextRequest();
    cards = CardsOf(request, fleets);
    cards_per_arrival[VendorOf(request)] += cards / pods.size();
  }

  Generator generator(1);
  std::multimap<size_t, std::string> by_end;
  double refused = 0;
  for (size_t now = 0; now < pods.size(); ++now) {
    for (auto [leaver, end] = by_end.equal_range(now); leaver != end; ++leaver) {
      v1::ReleaseRequest release;
      release.mutable_pod_ref()->set_name(leaver->second);
      EXPECT_TRUE(churn.engine().Release(release, absl::UnixEpoch()).ok());
    }
    const auto& [request, cards] = pods[now];
    // Every fleet is offered 90%, or the refusals of an overloaded one would drown the rest.
    const int mean_stay = 0.9 * 8 * kNodes / cards_per_arrival[VendorOf(request)];
    by_end.emplace(now + 1 + generator.Below(2 * mean_stay), request.pod().metadata().name());
    refused += churn.Arrive(request) ? 0 : cards;
  }
  return refused;
}

TEST(FleetsTest, LookaheadRefusesLessOfAMixedClusterThanHamisDefaultsOrBestFit) {
  std::vector<const Fleet*> fleets;
  for (const char* name : {"MIG", "Ascend910B", "AMD", "Kunlun", "EnflameDRS"}) {
    fleets.push_back(&FleetNamed(name));
  }
  const double refused = CardsRefused(fleets, "lookahead", "lookahead");
  EXPECT_LT(refused, CardsRefused(fleets, "binpack", "spread"));
  EXPECT_LT(refused, CardsRefused(fleets, "best-fit", "best-fit"));
}

}  // namespace
}  // namespace berth::test
