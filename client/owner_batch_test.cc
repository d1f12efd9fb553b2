#include <memory>

#include "client/owner.h"
#include "tests/support/objects.h"
#include "tests/support/service_fixture.h"

namespace berth::test {
namespace {

using ::testing::SizeIs;

using OwnerBatchTest = ServiceFixture;

TEST_F(OwnerBatchTest, TheGrantsOfAGangSurviveARestart) {
  Serve();
  const std::unique_ptr<Owner> owner =
      Owner::Start(kAddress, Objects({GpuNode("n1", 2)}), {.timeout = kPatience}).value();
  v1::AllocateRequest request;
  *request.mutable_gang()->add_pods() = GpuPod("a");
  *request.mutable_gang()->add_pods() = GpuPod("b");
  const v1::GangGrant before = owner->Allocate(request).value().gang_grant();
  ASSERT_THAT(before.grants(), SizeIs(2));

  Serve();
  const auto latecomer = For<v1::AllocateRequest>(GpuPod("c"));
  EXPECT_TRUE(owner->Allocate(latecomer).value().has_refusal());
  const v1::GangGrant after = owner->Allocate(request).value().gang_grant();
  ASSERT_THAT(after.grants(), SizeIs(2));
  EXPECT_EQ(after.grants(1).id(), before.grants(1).id());
  ASSERT_THAT(owner->Release(Ref("a")), Succeeds());
  EXPECT_TRUE(owner->Allocate(latecomer).value().has_grant());
}

TEST_F(OwnerBatchTest, BatchObjectsAreInTheSnapshotOfARestartedServer) {
  v1::Changes state;
  state.add_queues()->mutable_metadata()->set_name("team");
  state.add_pod_groups()->mutable_metadata()->set_name("job");
  state.mutable_pod_groups(0)->mutable_spec()->set_min_member(2);
  state.add_hyper_nodes()->mutable_metadata()->set_name("rack");
  state.add_disruption_budgets()->mutable_metadata()->set_name("web");
  Serve();
  const std::unique_ptr<Owner> owner =
      Owner::Start(kAddress, state, {.timeout = kPatience}).value();

  Serve();
  ASSERT_TRUE(Eventually([&] { return IsReady(); }));
  const v1::Changes snapshot = client.Snapshot().value();
  EXPECT_THAT(snapshot.queues(), SizeIs(1));
  EXPECT_THAT(snapshot.pod_groups(), SizeIs(1));
  EXPECT_THAT(snapshot.hyper_nodes(), SizeIs(1));
  EXPECT_THAT(snapshot.disruption_budgets(), SizeIs(1));
}

}  // namespace
}  // namespace berth::test
