#include <future>
#include <string>

#include "absl/time/clock.h"
#include "client/mirror.h"
#include "core/kube/gang_marks.h"
#include "tests/support/objects.h"
#include "tests/support/relay.h"
#include "tests/support/service_fixture.h"

namespace berth::test {
namespace {

using absl::StatusCode;
using ::testing::ElementsAre;
using ::testing::SizeIs;
using ClientTest = ServiceFixture;

constexpr absl::Duration kBrief = absl::Milliseconds(100);

// The library may not use the engine's table, so it has its own.
TEST(Mirror, KeepsAFinishedMemberUnderEachMarkThatTheEngineReads) {
  for (const GangMark& mark : kGangMarks) {
    v1::Pod member = GpuPod("a");
    v1::ObjectMeta& metadata = *member.mutable_metadata();
    (*(mark.is_label ? metadata.mutable_labels() : metadata.mutable_annotations()))[mark.name] =
        "g";
    member.mutable_status()->set_phase("Succeeded");
    Mirror mirror;
    mirror.Apply(Objects({}, {member}));
    int kept = 0;
    const absl::Status sent = mirror.SendSnapshot([&](const v1::Changes& part, bool /*last*/) {
      kept += part.pods_size();
      return absl::OkStatus();
    });
    EXPECT_EQ(sent, absl::OkStatus());
    EXPECT_EQ(kept, 1) << mark.name;
  }
}

TEST_F(ClientTest, AnAbsentServerIsReportedWithoutWaitingForTheDeadline) {
  const Client unhurried(kAddress, {.timeout = absl::InfiniteDuration()});
  EXPECT_THAT(unhurried.Inventory(),
              FailsWith(StatusCode::kUnavailable, "no answer from unix:berth"));
  EXPECT_THAT(unhurried.Snapshot(), FailsWith(StatusCode::kUnavailable, "berth serve"));
  EXPECT_THAT(unhurried.Sync()->Send({}, kPatience), FailsWith(StatusCode::kUnavailable, kAddress));
}

TEST_F(ClientTest, AWaitingClientFindsAServerThatStartsLater) {
  EXPECT_THAT(client.Inventory({}, kBrief), FailsWith(StatusCode::kDeadlineExceeded, kAddress));
  auto inventory = std::async(std::launch::async, [&] { return client.Inventory(); });
  Serve();
  EXPECT_THAT(inventory.get(), Succeeds());
}

TEST_F(ClientTest, EveryKindOfCallToASilentServerEndsAtItsDeadline) {
  Serve(Objects({GpuNode("n1")}));
  Relay relay("relay.sock", kSocketPath);
  const Client relayed("unix:relay.sock", {.timeout = kBrief});
  ASSERT_THAT(relayed.Inventory({}, kPatience), Succeeds());
  relay.LoseReplies();

  const auto times_out = FailsWith(StatusCode::kDeadlineExceeded, "no answer");
  EXPECT_THAT(relayed.Filter(For<v1::FilterRequest>(GpuPod("a"))), times_out);
  EXPECT_THAT(relayed.Inventory(), times_out);
  EXPECT_THAT(relayed.Snapshot(), times_out);
  EXPECT_THAT(relayed.Sync()->Send({}, kBrief), times_out);
}

TEST_F(ClientTest, AnAllocateWhoseReplyIsLostIsRepeatedAndGrantsOnce) {
  Serve(Objects({GpuNode("n1", 2)}));
  Relay relay("relay.sock", kSocketPath);
  const Client relayed("unix:relay.sock", {.timeout = kPatience});
  ASSERT_THAT(relayed.Inventory(), Succeeds());
  relay.LoseReplies();

  auto response = std::async(
      std::launch::async, [&] { return relayed.Allocate(For<v1::AllocateRequest>(GpuPod("a"))); });
  ASSERT_TRUE(Eventually([&] { return !Residents().empty(); }));
  relay.Mend();
  EXPECT_EQ(response.get().value().grant().node(), "n1");
  EXPECT_THAT(Residents(), ElementsAre("a"));
}

TEST_F(ClientTest, InventoryJoinsPagesOfAnySize) {
  v1::Changes state;
  for (int i = 0; i < 5; ++i) *state.add_nodes() = GpuNode("n" + std::to_string(i));
  Serve(state);
  // Together these outgrow gRPC's default limit of 4 MiB for an answer.
  for (int i = 0; i < 25; ++i) {
    v1::Pod pod = GpuPod("pod-" + std::to_string(i), 100);
    (*pod.mutable_metadata()->mutable_annotations())["note"] = std::string(200 << 10, 'x');
    Grant(pod);
  }
  for (const int page_size : {0, 2}) {
    v1::InventoryRequest request;
    request.set_page_size(page_size);
    const v1::InventoryResponse inventory = client.Inventory(request).value();
    ASSERT_THAT(inventory.nodes(), SizeIs(5));
    EXPECT_EQ(inventory.nodes(4).name(), "n4");
    EXPECT_GT(inventory.ByteSizeLong(), 4 << 20);
    EXPECT_EQ(inventory.next_page_token(), "");
  }
}

using InventoryTest = ServiceFixture;

TEST_F(InventoryTest, ABriefOneLacksLabelsAndListsEachQuotaOnce) {
  v1::Changes state = Objects({GpuNode("n1"), GpuNode("n2", 0)});
  v1::ResourceQuota& quota = *state.add_resource_quotas();
  quota.mutable_metadata()->set_name("gpus");
  (*quota.mutable_spec()->mutable_hard())["limits.nvidia.com/gpumem"].set_value("9000");
  Serve(state);
  v1::Pod pod = GpuPod("a", 4000);
  (*pod.mutable_metadata()->mutable_labels())["team"] = "ml";
  Grant(pod);

  v1::InventoryRequest request;
  request.set_page_size(1);
  for (const bool brief : {false, true}) {
    request.set_brief(brief);
    const v1::InventoryResponse inventory = client.Inventory(request).value();
    const v1::Resident& resident = inventory.nodes(0).devices(0).residents(0);
    EXPECT_EQ(resident.memory_mib(), 4000);
    EXPECT_EQ(resident.labels().empty(), brief);
    ASSERT_EQ(inventory.quotas_size(), 1);
    EXPECT_EQ(inventory.quotas(0).used(), 4000);
  }
}

}  // namespace
}  // namespace berth::test
