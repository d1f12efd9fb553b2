#include <memory>

#include "absl/time/clock.h"
#include "google/protobuf/util/message_differencer.h"
#include "tests/support/objects.h"
#include "tests/support/relay.h"
#include "tests/support/service_fixture.h"

namespace berth::test {
namespace {

using absl::StatusCode;
using ::testing::ElementsAre;
using ::testing::SizeIs;

class SyncTest : public ServiceFixture {
 protected:
  static std::unique_ptr<SyncStream> Sync(const Client& caller, const v1::Changes& state,
                                          bool complete = true) {
    std::unique_ptr<SyncStream> stream = caller.Sync();
    EXPECT_THAT(stream->Send(SyncPart(state, complete), kPatience), Succeeds());
    return stream;
  }

  absl::Status AllocateStatus() const {
    return client.Allocate(For<v1::AllocateRequest>(GpuPod("a"))).status();
  }

  const v1::Changes one_card = Objects({GpuNode("n1")});
};

TEST_F(SyncTest, NothingIsGrantedUntilTheSnapshotIsComplete) {
  Serve(one_card);
  const auto stream = Sync(client, one_card, /*complete=*/false);
  EXPECT_THAT(AllocateStatus(), FailsWith(StatusCode::kFailedPrecondition, "snapshot"));

  const v1::SyncResponse response = stream->Send(SyncPart({}, true), kPatience).value();
  EXPECT_EQ(response.epoch(), client.Inventory().value().epoch());
  EXPECT_EQ(Grant(GpuPod("a")).node(), "n1");
}

TEST_F(SyncTest, LaterRequestsAreChangesWithTheirOwnProblems) {
  Serve();
  const auto stream = Sync(client, one_card);
  // The flag means nothing once the snapshot is complete.
  const auto changes = SyncPart(Objects({GpuNode("n2")}, {GpuPod("bad", -1)}), true);
  const v1::SyncResponse response = stream->Send(changes, kPatience).value();
  ASSERT_THAT(response.problems(), SizeIs(1));
  EXPECT_EQ(response.problems(0).name(), "bad");
  EXPECT_THAT(client.Inventory().value().nodes(), SizeIs(2));
}

TEST_F(SyncTest, AnAnswerAsksForTheHandshakesOfItsNodes) {
  Serve();
  const v1::SyncResponse response =
      client.Sync()->Send(SyncPart(one_card, true), kPatience).value();
  ASSERT_THAT(response.node_edits(), SizeIs(1));
  EXPECT_THAT(response.node_edits(0).annotations().at("hami.io/node-handshake"),
              ::testing::StartsWith("Requesting_2"));
}

TEST_F(SyncTest, ASnapshotDropsWhatItLacksButGrants) {
  Serve(Objects({GpuNode("n1")}, {GpuPod("pending")}));
  Grant(GpuPod("granted"));
  const auto stream = Sync(client, Objects({GpuNode("n1"), GpuNode("n2")}));
  EXPECT_THAT(client.Filter(For<v1::FilterRequest>(Ref("pending"))),
              FailsWith(StatusCode::kNotFound, "pending"));
  EXPECT_THAT(Residents(), ElementsAre("granted"));
  ASSERT_THAT(stream->Close(kPatience), Succeeds());

  const auto next = Sync(client, one_card);
  EXPECT_THAT(client.Inventory().value().nodes(), SizeIs(1));
}

TEST_F(SyncTest, ASecondOwnerIsRefusedAndHarmsNothing) {
  Serve();
  const auto first = Sync(client, one_card);
  EXPECT_THAT(client.Sync()->Send(SyncPart({}, true), kPatience),
              FailsWith(StatusCode::kAlreadyExists, "one owner"));
  EXPECT_THAT(first->Send({}, kPatience), Succeeds());
  EXPECT_EQ(Grant(GpuPod("a")).node(), "n1");
}

TEST_F(SyncTest, ClosingInMidSnapshotIsInvalidArgument) {
  Serve(one_card);
  EXPECT_THAT(Sync(client, one_card, /*complete=*/false)->Close(kPatience),
              FailsWith(StatusCode::kInvalidArgument, "snapshot_complete"));
  EXPECT_FALSE(IsReady());
}

TEST_F(SyncTest, AStreamWithNoRequestChangesNothing) {
  Serve(one_card);
  EXPECT_THAT(client.Sync()->Close(kPatience),
              FailsWith(StatusCode::kInvalidArgument, "snapshot_complete"));
  EXPECT_THAT(AllocateStatus(), Succeeds());
}

// Both ends look alike to a server's read, so a race between them would show only now and then.
TEST_F(SyncTest, AClosedStreamLeavesTheEngineAnsweringAndABrokenOneDoesNot) {
  Serve();
  for (int round = 0; round < 100; ++round) {
    {
      const Client short_lived(kAddress);
      ASSERT_THAT(Sync(short_lived, one_card)->Close(kPatience), Succeeds());
    }
    absl::SleepFor(absl::Milliseconds(1));
    ASSERT_THAT(AllocateStatus(), Succeeds());

    Sync(client, one_card).reset();
    ASSERT_TRUE(Eventually([&] { return !IsReady(); }));
    ASSERT_THAT(AllocateStatus(), FailsWith(StatusCode::kFailedPrecondition, "snapshot"));
  }
}

TEST_F(SyncTest, KeepaliveFindsAnOwnerThatHasStoppedAnswering) {
  options.keepalive_interval = absl::Milliseconds(500);
  Serve();
  Relay relay("relay.sock", kSocketPath);
  const auto stream = Sync(Client("unix:relay.sock"), one_card);
  absl::SleepFor(5 * options.keepalive_interval);
  EXPECT_TRUE(IsReady()) << "an owner that is only quiet must stay";
  relay.LoseReplies();
  EXPECT_TRUE(Eventually([&] { return !IsReady(); }));
}

TEST_F(SyncTest, AStoppingServerEndsTheStreamAsUnavailable) {
  Serve();
  const auto stream = Sync(client, one_card);
  server->Shutdown();
  EXPECT_TRUE(Eventually([&] { return !stream->IsOpen(); }));
  EXPECT_THAT(stream->Send({}, kPatience), FailsWith(StatusCode::kUnavailable, kAddress));
}

TEST_F(SyncTest, ASnapshotOfManyPartsRebuildsTheSameLedger) {
  v1::Changes state;
  for (int i = 0; i < 2000; ++i) *state.add_nodes() = GpuNode("n" + std::to_string(i), 8);
  *state.add_pods() = GpuPod("pending");
  ASSERT_GT(state.ByteSizeLong(), 2 << 20);
  Serve(state);
  v1::ApplyRequest bind;
  *bind.mutable_changes()->add_pods() = Bound(GpuPod("bound"), Grant(GpuPod("bound")));
  ASSERT_THAT(client.Apply(bind), Succeeds());
  const v1::Grant grant = Grant(GpuPod("granted", 4000));
  v1::InventoryResponse before = client.Inventory().value();
  const v1::Changes snapshot = client.Snapshot().value();

  Serve();
  const auto stream = Sync(client, snapshot);
  const v1::InventoryResponse after = client.Inventory().value();
  before.set_epoch(after.epoch());
  EXPECT_TRUE(google::protobuf::util::MessageDifferencer::Equals(before, after));
  EXPECT_THAT(after.nodes(), SizeIs(2000));
  EXPECT_THAT(Residents(), ::testing::UnorderedElementsAre("bound", "granted"));
  EXPECT_EQ(Grant(GpuPod("granted", 4000)).id(), grant.id());
  EXPECT_THAT(client.Filter(For<v1::FilterRequest>(Ref("pending"))), Succeeds());
}

}  // namespace
}  // namespace berth::test
