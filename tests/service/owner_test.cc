#include "client/owner.h"

#include <atomic>
#include <future>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "tests/support/objects.h"
#include "tests/support/relay.h"
#include "tests/support/service_fixture.h"

namespace berth::test {
namespace {

using absl::StatusCode;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class OwnerTest : public ServiceFixture {
 protected:
  // Long enough for a call that should succeed, and short enough to wait out.
  static constexpr absl::Duration kShortTimeout = absl::Seconds(2);

  void Own(const v1::Changes& state) {
    Serve();
    owner = Owner::Start(kAddress, state, {.timeout = kPatience}).value();
  }

  void OwnThroughRelay(absl::Duration timeout) {
    Serve();
    relay = std::make_unique<Relay>("relay.sock", kSocketPath);
    owner = Owner::Start("unix:relay.sock", one_card, {.timeout = timeout}).value();
    // This also does the renewal that follows a snapshot, so the background has nothing to send.
    ASSERT_TRUE(Allocate("warm-up").has_grant());
    ASSERT_THAT(owner->Release(Ref("warm-up")), Succeeds());
  }

  v1::AllocateResponse Allocate(const std::string& pod) {
    return owner->Allocate(For<v1::AllocateRequest>(GpuPod(pod))).value();
  }

  const v1::Changes one_card = Objects({GpuNode("n1")});
  std::unique_ptr<Relay> relay;
  std::unique_ptr<Owner> owner;
};

TEST_F(OwnerTest, AGrantInFlightSurvivesARestart) {
  Own(one_card);
  const v1::Grant grant = Allocate("a").grant();
  Serve();
  EXPECT_TRUE(Allocate("b").has_refusal());
  EXPECT_EQ(Allocate("a").grant().id(), grant.id());
}

TEST_F(OwnerTest, APodAppliedAsBoundWithoutItsAnnotationsKeepsItsCardAfterARestart) {
  Own(Objects({GpuNode("n1", 2)}));
  v1::Pod bound = GpuPod("a");
  bound.mutable_spec()->set_node_name(Allocate("a").grant().node());
  ASSERT_THAT(owner->Apply(Objects({}, {bound, bound})).value(), IsEmpty());
  Serve();
  EXPECT_TRUE(Allocate("b").has_grant());
  EXPECT_TRUE(Allocate("c").has_refusal());
}

TEST_F(OwnerTest, ALateVersionOfADeletedPodTakesNoRoomAfterARestart) {
  Own(one_card);
  v1::Pod late = Bound(GpuPod("a"), Allocate("a").grant());
  late.mutable_metadata()->set_uid("gone");
  v1::Changes deletion;
  *deletion.add_deleted_pods() = Ref("a");
  deletion.mutable_deleted_pods(0)->set_uid("gone");
  ASSERT_THAT(owner->Apply(deletion).value(), IsEmpty());
  Serve();
  EXPECT_THAT(owner->Apply(Objects({}, {late})).value(), SizeIs(1));
  Serve();
  EXPECT_TRUE(Allocate("b").has_grant());
}

TEST_F(OwnerTest, AnIdleOwnerRestoresWhatItApplied) {
  Own(Objects({GpuNode("n1", 3), GpuNode("gone", 0)}));
  v1::Changes changes = Objects({}, {Bound(GpuPod("bound"), Allocate("bound").grant())});
  ASSERT_TRUE(Allocate("deleted").has_grant());
  ASSERT_TRUE(Allocate("released").has_grant());
  changes.add_deleted_nodes("gone");
  *changes.add_deleted_pods() = Ref("deleted");
  ASSERT_THAT(owner->Apply(changes).value(), IsEmpty());
  ASSERT_THAT(owner->Release(Ref("released")), Succeeds());

  Serve();
  ASSERT_TRUE(Eventually([&] { return IsReady(); }));
  EXPECT_THAT(Residents(), ElementsAre("bound"));
  EXPECT_THAT(client.Inventory().value().nodes(), SizeIs(1));
}

TEST_F(OwnerTest, AReadNeverUsesTheStateThatARestartedServerLoaded) {
  Own(one_card);
  Serve(Objects({GpuNode("other")}));
  EXPECT_EQ(owner->Filter(For<v1::FilterRequest>(GpuPod("a"))).value().nodes(0).node(), "n1");
  Serve(Objects({GpuNode("other")}));
  EXPECT_EQ(owner->Score(For<v1::ScoreRequest>(GpuPod("a"))).value().nodes(0).node(), "n1");
}

TEST_F(OwnerTest, ANewOwnerTakesOverTheGrantsInItsState) {
  Own(one_card);
  v1::Changes state = Objects({GpuNode("n1")}, {GpuPod("a")});
  *state.add_grants() = Allocate("a").grant();
  owner.reset();
  EXPECT_TRUE(Eventually([&] { return !IsReady(); }));
  Own(state);
  EXPECT_TRUE(Allocate("b").has_refusal());
}

TEST_F(OwnerTest, GrantsAreRenewed) {
  SetLease(absl::Seconds(1), /*bind_grace=*/absl::Seconds(1));
  Own(Objects({GpuNode("n1", 2)}));
  const v1::Grant renewed = Allocate("renewed").grant();
  Grant(GpuPod("forgotten"));
  ASSERT_TRUE(Eventually([&] { return Residents().size() == 1; }));
  EXPECT_EQ(Allocate("renewed").grant().id(), renewed.id());
}

TEST_F(OwnerTest, AnExpiredGrantIsNotRestoredOverItsSuccessor) {
  // Shorter than the time between two renewals, as if the owner had stalled.
  SetLease(absl::Milliseconds(1), /*bind_grace=*/absl::Milliseconds(1));
  Own(one_card);
  ASSERT_TRUE(Allocate("a").has_grant());
  absl::SleepFor(absl::Milliseconds(60));
  ASSERT_TRUE(Eventually([&] { return Allocate("b").has_grant(); }));
  config.Clear();
  Serve();
  ASSERT_TRUE(Eventually([&] { return IsReady(); }));
  EXPECT_THAT(Residents(), ::testing::Not(::testing::Contains("a")));
}

TEST_F(OwnerTest, ARestartBeforeAReplyArrivesGrantsOnce) {
  OwnThroughRelay(kPatience);
  relay->LoseReplies();
  auto response = std::async(std::launch::async, [&] { return Allocate("a"); });
  ASSERT_TRUE(Eventually([&] { return !Residents().empty(); }));
  Serve();
  relay->Mend();
  EXPECT_TRUE(response.get().has_grant());
  EXPECT_THAT(Residents(), ElementsAre("a"));
}

TEST_F(OwnerTest, WhatAFailedAllocateGrantedIsFreed) {
  OwnThroughRelay(kShortTimeout);
  relay->LoseReplies();
  EXPECT_THAT(owner->Allocate(For<v1::AllocateRequest>(GpuPod("a"))),
              FailsWith(StatusCode::kDeadlineExceeded, "no answer"));
  EXPECT_THAT(Residents(), ElementsAre("a"));
  relay->Mend();
  EXPECT_TRUE(Eventually([&] { return Residents().empty(); }));
}

TEST_F(OwnerTest, AReleaseThatCouldNotBeSentIsSentLater) {
  OwnThroughRelay(kShortTimeout);
  ASSERT_TRUE(Allocate("a").has_grant());
  relay.reset();
  EXPECT_THAT(owner->Release(Ref("a")), FailsWith(StatusCode::kUnavailable, "no answer"));
  EXPECT_THAT(Residents(), ElementsAre("a"));
  ASSERT_EQ(std::remove("relay.sock"), 0);
  relay = std::make_unique<Relay>("relay.sock", kSocketPath);
  EXPECT_TRUE(Eventually([&] { return Residents().empty(); }));
}

TEST_F(OwnerTest, ASecondOwnerIsToldOfTheFirst) {
  Own(one_card);
  EXPECT_THAT(Owner::Start(kAddress, {}, {.timeout = kShortTimeout}),
              FailsWith(StatusCode::kUnavailable, "one owner"));
  EXPECT_TRUE(Allocate("a").has_grant());
}

TEST_F(OwnerTest, FaultsReachTheCaller) {
  Own(Objects({GpuNode("n1")}, {GpuPod("bad", -1)}));
  EXPECT_THAT(owner->SnapshotProblems(), SizeIs(1));
  EXPECT_THAT(owner->Apply(Objects({}, {GpuPod("worse", -2)})).value(), SizeIs(1));
  EXPECT_THAT(owner->Allocate(For<v1::AllocateRequest>(Ref("bad"))),
              FailsWith(StatusCode::kInvalidArgument, "gpumem"));
  EXPECT_THAT(owner->Allocate(For<v1::AllocateRequest>(Ref("ghost"))),
              FailsWith(StatusCode::kNotFound, "apply the pod first"));
}

TEST_F(OwnerTest, RacingCallersNeverShareACardWhileTheServerRestarts) {
  constexpr int kCallers = 6;
  Own(one_card);
  std::atomic<int> holders = 0;
  std::atomic<int> grants = 0;
  const auto take_turns = [&](const std::stop_token& stop, const std::string& pod) {
    while (!stop.stop_requested()) {
      if (!Allocate(pod).has_grant()) continue;
      EXPECT_EQ(++holders, 1);
      absl::SleepFor(absl::Milliseconds(20));
      --holders;
      ++grants;
      EXPECT_THAT(owner->Release(Ref(pod)), Succeeds());
    }
  };
  std::vector<std::jthread> callers;
  callers.reserve(kCallers);
  for (int i = 0; i < kCallers; ++i) callers.emplace_back(take_turns, absl::StrCat("pod-", i));

  for (int restart = 0; restart < 6; ++restart) {
    const int before = grants;
    ASSERT_TRUE(Eventually([&] { return grants >= before + 3; }));
    Serve();
  }
  callers.clear();
  EXPECT_THAT(Residents(), IsEmpty());
}

}  // namespace
}  // namespace berth::test
