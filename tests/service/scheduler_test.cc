#include <atomic>
#include <cstdint>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "tests/support/objects.h"
#include "tests/support/service_fixture.h"

namespace berth::test {
namespace {

using absl::StatusCode;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class SchedulerTest : public ServiceFixture {
 protected:
  template <typename Request>
  static Request InEpoch(Request request, uint64_t epoch) {
    request.set_epoch(epoch);
    return request;
  }

  template <typename Subject>
  std::vector<absl::Status> PlacementCalls(const Subject& subject, uint64_t epoch = 0) const {
    return {client.Filter(InEpoch(For<v1::FilterRequest>(subject), epoch)).status(),
            client.Score(InEpoch(For<v1::ScoreRequest>(subject), epoch)).status(),
            client.Allocate(InEpoch(For<v1::AllocateRequest>(subject), epoch)).status()};
  }

  std::vector<absl::Status> AllCalls(uint64_t epoch) const {
    std::vector<absl::Status> statuses = PlacementCalls(GpuPod("a"), epoch);
    statuses.push_back(client.Release(InEpoch(For<v1::ReleaseRequest>(Ref("a")), epoch)).status());
    statuses.push_back(client.Apply(InEpoch(v1::ApplyRequest(), epoch)).status());
    return statuses;
  }

  absl::StatusOr<v1::ApplyResponse> Apply(const v1::Changes& changes) const {
    v1::ApplyRequest request;
    *request.mutable_changes() = changes;
    return client.Apply(request);
  }

  absl::StatusOr<v1::ApplyResponse> ApplyMib(size_t mib) const {
    v1::Changes changes;
    for (size_t i = 0; i < mib; ++i) changes.add_deleted_nodes(std::string(1 << 20, 'x'));
    return Apply(changes);
  }

  const v1::Changes one_card = Objects({GpuNode("n1")});
};

TEST_F(SchedulerTest, PlacesAndReleasesAPodWithTheEpochOnEveryAnswer) {
  Serve(one_card);
  const uint64_t epoch = client.Inventory().value().epoch();
  EXPECT_GT(epoch, 0);
  EXPECT_LT(epoch, uint64_t{1} << 53);
  EXPECT_EQ(Apply(Objects({}, {GpuPod("a")})).value().epoch(), epoch);

  const v1::FilterResponse filtered = client.Filter(For<v1::FilterRequest>(Ref("a"))).value();
  ASSERT_THAT(filtered.nodes(), SizeIs(1));
  EXPECT_EQ(filtered.nodes(0).node(), "n1");
  EXPECT_EQ(filtered.epoch(), epoch);

  const v1::ScoreResponse scored = client.Score(For<v1::ScoreRequest>(Ref("a"))).value();
  ASSERT_THAT(scored.nodes(), SizeIs(1));
  EXPECT_TRUE(scored.nodes(0).fits());
  EXPECT_EQ(scored.epoch(), epoch);

  const auto allocated = client.Allocate(For<v1::AllocateRequest>(Ref("a"))).value();
  ASSERT_THAT(allocated.grant().devices(), SizeIs(1));
  EXPECT_EQ(allocated.grant().devices(0).id(), "n1-gpu0");
  EXPECT_EQ(allocated.epoch(), epoch);
  EXPECT_THAT(Residents(), ElementsAre("a"));

  const v1::ReleaseResponse released = client.Release(For<v1::ReleaseRequest>(Ref("a"))).value();
  EXPECT_TRUE(released.released());
  EXPECT_EQ(released.epoch(), epoch);
  EXPECT_THAT(Residents(), IsEmpty());
}

TEST_F(SchedulerTest, AMalformedPodIsInvalidArgument) {
  Serve(one_card);
  EXPECT_THAT(PlacementCalls(GpuPod("a", -5)),
              Each(FailsWith(StatusCode::kInvalidArgument, "nvidia.com/gpumem")));
  EXPECT_THAT(client.Release({}), FailsWith(StatusCode::kInvalidArgument, "pod_ref"));
}

TEST_F(SchedulerTest, AnUnknownPodIsNotFound) {
  Serve(one_card);
  EXPECT_THAT(PlacementCalls(Ref("ghost")), Each(FailsWith(StatusCode::kNotFound, "ghost")));
}

TEST_F(SchedulerTest, AnEpochFromBeforeARestartIsAborted) {
  Serve(one_card);
  const uint64_t epoch = client.Inventory().value().epoch();
  EXPECT_THAT(AllCalls(epoch), Each(Succeeds()));
  Serve(one_card);
  EXPECT_THAT(AllCalls(epoch), Each(FailsWith(StatusCode::kAborted, "send a snapshot")));
  EXPECT_THAT(Residents(), IsEmpty());
}

TEST_F(SchedulerTest, OnlyInventoryAnswersBeforeASnapshot) {
  Serve();
  EXPECT_THAT(AllCalls(0), Each(FailsWith(StatusCode::kFailedPrecondition, "snapshot")));
  EXPECT_THAT(client.Snapshot(), FailsWith(StatusCode::kFailedPrecondition, "snapshot"));
  EXPECT_FALSE(IsReady());
}

TEST_F(SchedulerTest, AMessageOver64MibIsResourceExhausted) {
  Serve(one_card);
  EXPECT_THAT(ApplyMib(63), Succeeds());
  EXPECT_THAT(ApplyMib(64), FailsWith(StatusCode::kResourceExhausted, "larger than max"));
}

TEST_F(SchedulerTest, AnotherRequestForAPodWithAGrantAlreadyExists) {
  Serve(Objects({GpuNode("n1"), GpuNode("n2")}));
  const v1::Grant grant = Grant(GpuPod("a"));
  EXPECT_EQ(Grant(GpuPod("a")).id(), grant.id());

  auto elsewhere = For<v1::AllocateRequest>(GpuPod("a"));
  elsewhere.set_node(grant.node() == "n1" ? "n2" : "n1");
  EXPECT_THAT(client.Allocate(elsewhere), FailsWith(StatusCode::kAlreadyExists, grant.node()));
  EXPECT_THAT(client.Allocate(For<v1::AllocateRequest>(GpuPod("a", 1000))),
              FailsWith(StatusCode::kAlreadyExists, "default/a"));
}

TEST_F(SchedulerTest, AMalformedObjectIsReportedAndTheRestApplied) {
  Serve(v1::Changes());
  v1::Node broken = GpuNode("broken");
  (*broken.mutable_status()->mutable_allocatable())["cpu"].set_value("many");
  const v1::ApplyResponse response = Apply(Objects({broken, GpuNode("n1")})).value();
  ASSERT_THAT(response.problems(), SizeIs(1));
  EXPECT_THAT(response.problems(0).message(), HasSubstr("cpu"));
  EXPECT_EQ(Grant(GpuPod("a")).node(), "n1");
}

TEST_F(SchedulerTest, AGrantThatNobodyRenewsExpiresAndABoundPodStays) {
  const absl::Duration lease = absl::Milliseconds(200);
  SetLease(lease, /*bind_grace=*/lease);
  Serve(Objects({GpuNode("n1", 2)}));
  ASSERT_THAT(Apply(Objects({}, {Bound(GpuPod("bound"), Grant(GpuPod("bound")))})), Succeeds());

  const absl::Time asked = absl::Now();
  Grant(GpuPod("forgotten"));
  ASSERT_TRUE(Eventually([&] { return Residents().size() == 1; }));
  EXPECT_GE(absl::Now() - asked, 2 * lease);
  EXPECT_THAT(Residents(), ElementsAre("bound"));
}

TEST_F(SchedulerTest, OneOfManyRacingCallersGetsTheCard) {
  constexpr int kCallers = 16;
  Serve(one_card);
  for (int round = 0; round < 20; ++round) {
    std::atomic<int> grants = 0;
    {
      std::vector<std::jthread> callers;
      callers.reserve(kCallers);
      for (int caller = 0; caller < kCallers; ++caller) {
        callers.emplace_back([&, caller] {
          const auto request = For<v1::AllocateRequest>(GpuPod(absl::StrCat("pod-", caller)));
          if (client.Allocate(request).value().has_grant()) ++grants;
        });
      }
    }
    ASSERT_EQ(grants, 1);
    const std::vector<std::string> residents = Residents();
    ASSERT_THAT(residents, SizeIs(1));
    ASSERT_TRUE(client.Release(For<v1::ReleaseRequest>(Ref(residents[0]))).value().released());
  }
}

}  // namespace
}  // namespace berth::test
